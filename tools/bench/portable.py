#!/usr/bin/env python3
"""Compares each version in an object for --cpu portable with an object for that processor alone. Needs AVX-512."""

import time
from pathlib import Path

import numpy as np
from harness import INPUTS, MODEL, best_of_two, graft, make_parser, shape_flags, type_flags
from models import MODELS, saved


def measure(program: str, folder: Path) -> str:
    def slowdown(portable: list[str], alone: list[str]) -> float:
        call = [*INPUTS, "--threads=1"]
        alone_ms, portable_ms = best_of_two(program, folder, baseline=alone + call, other=portable + call)
        return portable_ms / alone_ms

    inputs = np.load(folder / "inputs.npz")
    signature = [*MODEL, *shape_flags(inputs), *type_flags(inputs)]

    def cost(cpu: str) -> np.ndarray:
        start = time.perf_counter()
        graft(program, folder, "compile", *signature, "--cpu", cpu, "-o", "net.o")
        return np.array([time.perf_counter() - start, (folder / "net.o").stat().st_size])

    seconds, size = cost("portable") / cost("x86-64-v4")
    # `create` would choose the widest, so the plan is compiled for the narrower one alone.
    graft(program, folder, "compile", *signature, "--cpu=portable", "--emit=plan", "-o", "portable.mlir")
    wide = slowdown([*MODEL, "--cpu=portable"], [*MODEL, "--cpu=x86-64-v4"])
    narrow = slowdown(["portable.mlir", "--cpu=x86-64-v3"], [*MODEL, "--cpu=x86-64-v3"])
    return f"AVX-512 {wide:.2f}x  AVX2 {narrow:.2f}x  compiling {seconds:.1f}x  size {size:.2f}x"


def main() -> None:
    parser = make_parser(__doc__, threads=False)
    parser.add_argument("names", nargs="*", default=["resnet50", "mobilenet_v2", "minilm"], help=", ".join(MODELS))
    args = parser.parse_args()
    for name in args.names:
        folder = saved(MODELS[name], args.work / name)
        print(f"{name:16}{measure(args.graft, folder)}", flush=True)


if __name__ == "__main__":
    main()
