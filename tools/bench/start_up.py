#!/usr/bin/env python3
"""Times compiling a network, and then `create` with the first call of a new process, beside a warm call."""

import ctypes
import multiprocessing
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import numpy as np
from harness import INPUTS, MODEL, ROUNDS, graft, link, make_parser, shape_flags, type_flags
from models import MODELS, saved


class Options(ctypes.Structure):
    """The first fields of `graft_options`."""

    _fields_ = (("size", ctypes.c_size_t), ("threads", ctypes.c_int))


def compile_library(program: str, folder: Path) -> tuple[float, float]:
    """The seconds and the megabytes that the compiler takes."""
    inputs = np.load(folder / "inputs.npz")
    command = [program, "compile", *MODEL, *shape_flags(inputs), *type_flags(inputs), "-o", "net.o"]
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder).pid, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        raise RuntimeError(f"cannot compile {folder.name}")
    link(program, folder)
    return seconds, usage.ru_maxrss * 1024 / 1e6


def first_and_warm(folder: Path, threads: int) -> tuple[float, float]:
    """In milliseconds."""
    buffers = [*np.load(folder / "inputs.npz").values(), *np.load(folder / "graft.npz").values()]
    library, instance = ctypes.CDLL(str(folder.resolve() / "net.so")), ctypes.c_void_p()
    marks = [time.perf_counter()]
    status = library.net_create(ctypes.byref(Options(ctypes.sizeof(Options), threads)), ctypes.byref(instance))
    for _ in range(12):
        status |= library.net_run(instance, *(buffer.ctypes for buffer in buffers))
        marks.append(time.perf_counter())
    if status != 0:
        raise RuntimeError(f"cannot run {folder.name}")
    first, _, *warm = np.diff(marks) * 1e3
    return first, median(warm)


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("names", nargs="*", default=["resnet18", "resnet50"], help=", ".join(MODELS))
    args = parser.parse_args()

    for name in args.names:
        folder = saved(MODELS[name], args.work / name)
        graft(args.graft, folder, "run", *MODEL, *INPUTS, f"--threads={args.threads}", "-o", "graft.npz")
        seconds, megabytes = compile_library(args.graft, folder)
        with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
            rounds = [pool.apply(first_and_warm, (folder, args.threads)) for _ in range(ROUNDS)]
        first, warm = np.median(rounds, axis=0)
        print(f"{name:16}compiles in {seconds:.1f} s and {megabytes:.0f} MB; ", end="")
        print(f"first {first:.3g} ms, warm {warm:.3g} ms  {first / warm:.2f}x", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
