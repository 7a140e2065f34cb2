#!/usr/bin/env python3
"""Compares objects that have named dimensions with those compiled for one shape, in results and in time."""

import ctypes
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from harness import INPUTS, MODEL, best_of_two, graft, link, make_parser, type_flags
from models import MODELS, photo, saved

Arrays = dict[str, np.ndarray]
Sample = tuple[tuple[int, ...], Arrays]

IMAGE = ["data=batch,3,height,width"]
SHAPES = {
    "resnet18": IMAGE,
    "resnet50": IMAGE,
    "mobilenet_v2": IMAGE,
    "minilm": ["ids=tokens", "positions=tokens", "segments=tokens"],
}
TOLERANCE = 1e-5


def images() -> Iterator[Sample]:
    for batch in [1, 3, 8]:
        for height, width in [(224, 224), (160, 200), (97, 131)]:
            noise = np.random.RandomState(batch).randn(batch, 3, height, width).astype(np.float32) / 4
            yield (batch, height, width), {"data": photo()[:, :, :height, :width] + noise}


def sentences() -> Iterator[Sample]:
    for tokens in [1, 2, 5, 7, 8, 15, 16, 17, 31, 33, 64, 100, 128, 255, 384, 511, 512]:
        ids = np.random.RandomState(tokens).randint(1000, 30000, tokens)
        inputs = {"ids": ids, "positions": np.arange(tokens), "segments": np.zeros(tokens)}
        yield (tokens,), {name: value.astype(np.int32) for name, value in inputs.items()}


SAMPLES: dict[str, Callable[[], Iterator[Sample]]] = {"resnet18": images, "minilm": sentences}


def named_shape_flags(name: str) -> list[str]:
    return [f"--shape={shape}" for shape in SHAPES[name]]


def largest_error(name: str, folder: Path, program: str) -> float:
    """Of one instance of one object over all samples, relative to each static result's largest element."""
    types = type_flags(np.load(folder / "inputs.npz"))
    graft(program, folder, "compile", *MODEL, *named_shape_flags(name), *types, "-o", "net.o")
    link(program, folder)
    library, instance = ctypes.CDLL(str(folder.resolve() / "net.so")), ctypes.c_void_p()
    if library.net_create(None, ctypes.byref(instance)) != 0:
        raise RuntimeError(f"cannot create {name}")

    errors = []
    for sizes, sample in SAMPLES[name]():
        np.savez(folder / "sample.npz", **sample)
        graft(program, folder, "run", *MODEL, "--inputs", "sample.npz", "-o", "static.npz")
        expected = next(iter(np.load(folder / "static.npz").values()))
        result = np.empty_like(expected)
        buffers = [np.ascontiguousarray(value) for value in sample.values()] + [result]
        pointers = [buffer.ctypes.data_as(ctypes.c_void_p) for buffer in buffers]
        if library.net_run(instance, *map(ctypes.c_int64, sizes), *pointers) != 0:
            raise RuntimeError(f"{name} fails at {sizes}")
        errors.append(abs(result - expected).max() / abs(expected).max())
    library.net_destroy(instance)
    return float(np.max(errors))


def times(name: str, folder: Path, program: str, threads: int) -> tuple[float, float]:
    """Static and dynamic."""
    static = [*MODEL, *INPUTS, f"--threads={threads}"]
    return best_of_two(program, folder, baseline=static, other=[*static, *named_shape_flags(name)])


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("names", nargs="*", default=list(SHAPES), help=", ".join(SHAPES))
    parser.add_argument("--most", type=float, default=1.1, help="fail above this ratio of dynamic to static time")
    parser.add_argument("--results", action="store_true", help="compare results at many shapes instead of times")
    args = parser.parse_args()

    failed = False
    for name in args.names:
        folder = saved(MODELS[name], args.work / name)
        if not args.results:
            static, dynamic = times(name, folder, args.graft, args.threads)
            print(f"{name:16}static {static:<9.4g}dynamic {dynamic:<9.4g}ms  {dynamic / static:.2f}x", flush=True)
            failed |= dynamic > args.most * static
        elif name in SAMPLES:
            error = largest_error(name, folder, args.graft)
            print(f"{name:16}differs by at most {error:.2g}", flush=True)
            failed |= not error <= TOLERANCE
        else:
            print(f"{name:16}has no other shapes to compare at", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
