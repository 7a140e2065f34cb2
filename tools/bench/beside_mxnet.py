#!/usr/bin/env python3
"""Times MXNet models in graft and in MXNet itself, on one thread, or compares the two on a pyramid of image sizes.

Each folder holds NAME-symbol.json, NAME-0000.params and inputs.npz. Needs mxnet==1.9.1 and numpy==1.23.5.
"""

import os

os.environ.update(MXNET_SUBGRAPH_BACKEND="NONE", MXNET_ENGINE_TYPE="NaiveEngine", OMP_NUM_THREADS="1")

import argparse
import ctypes
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import mxnet as mx
import numpy as np

Arrays = dict[str, np.ndarray]

MOST_COMPILE_SECONDS = 30
MOST_SLOWDOWN = 2
ROUNDS = 3
SECONDS_A_ROUND = 0.3
# From one level of the pyramid to the next, as in MTCNN.
SHRINK = 0.709
TOLERANCE = 2e-3


def model_files(folder: Path) -> tuple[str, str]:
    return str(next(folder.glob("*-symbol.json"))), str(next(folder.glob("*.params")))


def bind(folder: Path, inputs: Arrays) -> Callable[[], list[np.ndarray]]:
    """One forward pass in MXNet."""
    graph, params = model_files(folder)
    shapes = {name: value.shape for name, value in inputs.items()}
    with mx.util.np_shape("is_np_shape" in json.loads(Path(graph).read_text()).get("attrs", {})):
        stored = mx.nd.load(params)
        weights = {name.removeprefix("arg:").removeprefix("aux:"): value for name, value in stored.items()}
        symbol = mx.sym.load(graph)
        known = {name: weights[name].shape for name in symbol.list_arguments() if name in weights}
        executor = symbol.simple_bind(mx.cpu(), grad_req="null", **(known | shapes))
        for name, array in (executor.arg_dict | executor.aux_dict).items():
            array[:] = inputs.get(name, weights.get(name, 0))
    return lambda: [head.asnumpy() for head in executor.forward(is_train=False)]


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1e3


def compile_model(program: str, folder: Path, shapes: dict[str, str], output: Path) -> None:
    graph, params = model_files(folder)
    flags = [f"--shape={name}={sizes}" for name, sizes in shapes.items()]
    subprocess.run([program, "compile", graph, "--params", params, *flags, "-o", output], check=True)


def compare_times(program: str, folder: Path, scratch: Path) -> bool:
    inputs = dict(np.load(folder / "inputs.npz"))
    shapes = {name: ",".join(map(str, value.shape)) for name, value in inputs.items()}
    seconds = milliseconds(lambda: compile_model(program, folder, shapes, scratch / "net.o")) / 1e3

    graph, params = model_files(folder)
    forward = bind(folder, inputs)
    forward()
    repeat = max(1, round(SECONDS_A_ROUND * 1e3 / milliseconds(forward)))
    command = [program, "bench", graph, "--params", params, "--inputs", str(folder / "inputs.npz")]
    command += ["--threads=1", f"--repeat={repeat * ROUNDS}", "--json"]
    ours = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["median_ms"]
    theirs = min(median(milliseconds(forward) for _ in range(repeat)) for _ in range(ROUNDS))
    times = f"MXNet {theirs:<10.5g}graft {ours:<10.5g}ms  {theirs / ours:.2f}x"
    print(f"{folder.name:24}compiles in {seconds:4.1f} s  {times}")
    return seconds <= MOST_COMPILE_SECONDS and ours <= MOST_SLOWDOWN * theirs


def compare_pyramid(program: str, folder: Path, scratch: Path, least_side: int) -> bool:
    """One instance of one object serves the image at twice its size, and then ever smaller."""
    ((name, image),) = np.load(folder / "inputs.npz").items()
    compile_model(program, folder, {name: f"1,{image.shape[1]},height,width"}, scratch / "net.o")
    runtime, shared = Path(program).parents[1] / "lib" / "libgraft_rt.a", scratch / f"{folder.name}.so"
    subprocess.run(["cc", "-shared", scratch / "net.o", runtime, "-lm", "-pthread", "-o", shared], check=True)
    library, instance = ctypes.CDLL(str(shared)), ctypes.c_void_p()
    if library.net_create(None, ctypes.byref(instance)) != 0:
        raise RuntimeError(f"cannot create {folder.name}")

    errors = []
    scale = 2.0
    while min(image.shape[2:]) * scale >= least_side:
        rows, columns = (np.arange(int(size * scale)) / scale for size in image.shape[2:])
        level = np.ascontiguousarray(image[:1, :, rows.astype(int)][..., columns.astype(int)])
        sizes = [ctypes.c_int64(size) for size in level.shape[2:]]
        expected = bind(folder, {name: level})()
        shapes = [np.zeros(head.ndim, np.int64) for head in expected]
        library.net_run_shapes(*sizes, *(shape.ctypes for shape in shapes))
        if any(tuple(shape) != head.shape for shape, head in zip(shapes, expected, strict=True)):
            raise RuntimeError(f"{folder.name} has other shapes than in MXNet at {level.shape}")
        results = [np.empty_like(head) for head in expected]
        if library.net_run(instance, *sizes, level.ctypes, *(result.ctypes for result in results)) != 0:
            raise RuntimeError(f"{folder.name} fails at {level.shape}")
        errors += [abs(got - want).max() / abs(want).max() for got, want in zip(results, expected, strict=True)]
        print(f"{folder.name:24}{len(rows)}x{len(columns)} differs by {np.max(errors[-len(results) :]):.2g}")
        scale *= SHRINK
    library.net_destroy(instance)
    return bool(np.max(errors) <= TOLERANCE)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--graft", type=os.path.abspath, default="build/bin/graft")
    parser.add_argument("--pyramid", type=int, metavar="SIDE", help="compare results, down to images of this side")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        passed = [
            compare_pyramid(args.graft, folder, Path(scratch), args.pyramid)
            if args.pyramid
            else compare_times(args.graft, folder, Path(scratch))
            for folder in args.folders
        ]
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
