#!/usr/bin/env python3
"""Times an operator of each family at a realistic size and at ten times that, in graft and in MindSpore, on one thread.

Needs mindspore and 'numpy<2'.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", GLOG_v="3")

import argparse
import json
import math
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import ops

MOST_SLOWDOWN = 2
# Beyond the algorithm's own growth, since the larger size may leave a cache.
MOST_EXCESS_GROWTH = 2.5
ROUNDS = 3
SECONDS_A_ROUND = 0.15
TOLERANCE = 2e-3

generator = np.random.default_rng(0)


@dataclass
class Case:
    """`peer` takes the inputs as MindSpore's tensors. The first `assigned` inputs are parameters."""

    op: str
    inputs: list[Any]
    peer: Callable[..., Any] | None
    attrs: dict[str, Any] = field(default_factory=dict)
    assigned: int = 0
    is_repeatable: bool = True


def floats(*shape: int) -> np.ndarray:
    return generator.standard_normal(shape, np.float32)


def integers(end: int, *shape: int) -> np.ndarray:
    return generator.integers(0, end, shape, np.int32)


def primitive(op: str, *inputs: Any, assigned: int = 0, **attrs: Any) -> Case:
    """An operator that MindSpore has under the same name."""
    return Case(op, list(inputs), getattr(ops, op)(**attrs), attrs, assigned, is_repeatable=assigned == 0)


def lstm(steps: int) -> Case:
    size, batch = 256, 16
    weights = floats(4 * size * (2 * size + 1), 1, 1) / 20
    state = [floats(1, batch, size) for _ in range(2)]
    attrs = {"input_size": size, "hidden_size": size, "num_layers": 1, "has_bias": True, "bidirectional": False}
    return primitive("LSTM", floats(steps, batch, size), *state, weights, dropout=0.0, **attrs)


def attention(batch: int) -> Case:
    tokens, width, heads = 128, 256, 4

    def peer(*inputs: Any) -> Any:
        q, k, v = (
            (inputs[i] @ inputs[3 + i] + inputs[7 + i]).reshape(batch, tokens, heads, -1).swapaxes(1, 2)
            for i in range(3)
        )
        mixed = ops.softmax(q @ k.swapaxes(2, 3) / math.sqrt(width / heads)) @ v
        return mixed.swapaxes(1, 2).reshape(batch, tokens, width) @ inputs[6] + inputs[10]

    inputs = [floats(batch, tokens, width) for _ in range(3)] + [floats(width, width) / 16 for _ in range(4)]
    return Case("Attention", inputs + [floats(width) for _ in range(4)], peer, {"head_num": heads})


def ctc(batch: int) -> Case:
    steps, classes, labels = 200, 30, 40
    logits = floats(steps, batch, classes)
    logarithms = logits - np.log(np.exp(logits).sum(-1, keepdims=True))
    targets = integers(classes - 1, batch, labels) + 1
    return primitive("CTCLossV2", logarithms, targets, (steps,) * batch, (labels,) * batch)


def adam(size: int) -> Case:
    scalars = [np.array(value, np.float32) for value in (0.9, 0.999, 1e-3, 0.9, 0.999, 1e-8)]
    return primitive("Adam", floats(size), floats(size), abs(floats(size)), *scalars, floats(size), assigned=3)


def suppression(count: int) -> Case:
    corners = generator.uniform(0, 500, (count, 2)).astype(np.float32)
    boxes = np.hstack([corners, corners + 20 + 60 * abs(floats(count, 2))])
    masked = ops.NMSWithMask(0.5)

    # On a CPU, MindSpore has only the form that gives a mask.
    def peer(boxes: Any, scores: Any, *_: Any) -> Any:
        _, order, is_kept = masked(ops.concat([boxes, scores[:, None]], 1))
        return order[is_kept]

    return Case("NonMaxSuppressionV3", [boxes, abs(floats(count)), count, 0.5, -1.0], peer, is_repeatable=False)


def quantization(size: int) -> Case:
    def peer(x: Any, scale: float, zero: int) -> Any:
        return ops.clip(ops.round(x / scale + zero), -128, 127).astype(ms.int8)

    return Case("QuantDTypeCast", [floats(size).round(1), 0.05, 3], peer, {"src_t": "f32", "dst_t": "i8"})


def list_item(count: int) -> Case:
    def peer(items: Any, index: Any, item: Any) -> Any:
        return ops.tensor_scatter_update(items, index.reshape(1, 1), item[None])

    return Case("TensorListSetItem", [floats(count, 1024), np.array(3, np.int32), floats(1024)], peer)


def grams(count: int) -> Case:
    sentence = " ".join(f"word{number}" for number in integers(10000, count))
    return Case("SkipGram", [np.array([sentence])], None, {"ngram_size": 3, "max_skip_size": 1})


LINEAR = 10.0
N_LOG_N = 12.0
# For each family: the case for a size, the smaller size, and how much the work grows with ten times that.
FAMILIES: dict[str, tuple[Callable[[int], Case], int, float]] = {
    "elementwise": (lambda n: primitive("Add", floats(n, 1024), floats(1024)), 6400, LINEAR),
    "special functions": (lambda n: primitive("BesselI0e", 5 * floats(n)), 100_000, LINEAR),
    "reductions": (lambda n: primitive("ReduceSum", floats(n, 1024), (1,)), 12800, LINEAR),
    "running totals": (lambda n: primitive("CumSum", floats(n, 1024), 1), 128, LINEAR),
    "shapes": (lambda n: primitive("Transpose", floats(n, 64, 56, 56), (0, 2, 3, 1)), 32, LINEAR),
    "indexing": (lambda n: primitive("Gather", floats(30000, 256), integers(30000, n), 0), 16384, LINEAR),
    "scatter": (lambda n: primitive("UnsortedSegmentSum", floats(n, 128), integers(n // 4, n), n // 4), 131072, LINEAR),
    "sorting": (lambda n: primitive("Sort", floats(n)), 100_000, N_LOG_N),
    "convolution": (
        lambda n: primitive("Conv2D", floats(n, 64, 56, 56), floats(64, 64, 3, 3), out_channel=64, kernel_size=3),
        1,
        LINEAR,
    ),
    "normalization": (lambda n: primitive("LayerNorm", floats(n, 768), floats(768), floats(768)), 4096, LINEAR),
    "recurrent": (lstm, 32, LINEAR),
    "attention": (attention, 1, LINEAR),
    "losses": (
        lambda n: primitive("SoftmaxCrossEntropyWithLogits", floats(n, 1000), np.eye(n, 1000, dtype="f4")),
        64,
        LINEAR,
    ),
    "CTC": (ctc, 8, LINEAR),
    "optimizers": (adam, 4_000_000, LINEAR),
    "linear algebra": (
        lambda n: primitive("MatrixInverse", floats(n, 64, 64) + 20 * np.eye(64, dtype="f4")),
        16,
        LINEAR,
    ),
    "one large matrix": (lambda n: primitive("MatrixInverse", floats(n, n) + n * np.eye(n, dtype="f4")), 50, LINEAR**3),
    "vision": (
        lambda n: Case(
            "ResizeBilinear",
            [floats(n, 16, 128, 128)],
            lambda x: ops.ResizeBilinearV2()(x, (224, 224)),
            {"size": [224, 224]},
        ),
        1,
        LINEAR,
    ),
    "detection": (suppression, 600, LINEAR**2),
    "FFT": (lambda n: Case("Rfft", [floats(16, n)], ops.rfft, {"fft_length": n}), 4096, N_LOG_N),
    "audio": (
        lambda n: Case("AudioSpectrogram", [floats(n, 1)], None, {"window_size": 400, "stride": 160}),
        160_000,
        LINEAR,
    ),
    "random": (
        lambda n: Case("RandomStandardNormal", [(n,)], ops.StandardNormal(), is_repeatable=False),
        100_000,
        LINEAR,
    ),
    "quantization": (quantization, 1_000_000, LINEAR),
    "lists": (list_item, 4096, LINEAR),
    "text": (grams, 1000, LINEAR),
    "structure": (lambda n: Case("Call", ["Neg", floats(n)], lambda _, x: -x), 6_400_000, LINEAR),
}


def type_of(array: np.ndarray) -> str:
    element = "str" if array.dtype.kind == "U" else f"{array.dtype.kind}{8 * array.itemsize}"
    return f"{element}[{','.join(map(str, array.shape))}]"


def write_case(case: Case, folder: Path) -> list[str]:
    """Gives the arguments with which graft runs it."""
    tensors = {f"x{index}": value for index, value in enumerate(case.inputs) if isinstance(value, np.ndarray)}
    parameters = {name: tensors.pop(name) for name in list(tensors)[: case.assigned]}
    arguments = [f"x{i}" if isinstance(value, np.ndarray) else value for i, value in enumerate(case.inputs)]
    main = {
        "inputs": [{"name": name, "type": type_of(value)} for name, value in tensors.items()],
        "nodes": [{"name": "y", "op": case.op, "inputs": arguments, "attrs": case.attrs}],
        "output": [] if parameters else "y",
    }
    types = {name: type_of(value) for name, value in parameters.items()}
    (folder / "graph.json").write_text(json.dumps({"graft": 1, "parameters": types, "functions": {"main": main}}))
    command = [str(folder / "graph.json"), "--threads=1"]
    for flag, arrays in (("inputs", tensors), ("params", parameters)):
        if arrays:
            np.savez(folder / flag, **arrays)
            command.append(f"--{flag}={folder / flag}.npz")
    return command


def bind_peer(case: Case, peer: Callable[..., Any]) -> Callable[[], np.ndarray]:
    inputs = [ms.Tensor(value) if isinstance(value, np.ndarray) else value for value in case.inputs]
    inputs[: case.assigned] = [ms.Parameter(value, f"p{i}") for i, value in enumerate(inputs[: case.assigned])]

    def call() -> np.ndarray:
        result = peer(*inputs)
        # This waits for the result, and shares its memory.
        return (result[0] if isinstance(result, tuple) else result).asnumpy()

    return call


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1e3


def measure(program: str, case: Case, folder: Path) -> tuple[float, float]:
    """The times of graft and of MindSpore, which is NaN where it has no such operator."""
    arguments = write_case(case, folder)

    def ours(repeat: int) -> float:
        command = [program, "bench", *arguments, f"--repeat={repeat}", "--json"]
        return float(json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["median_ms"])

    def repeats(each: float) -> int:
        return max(3, round(SECONDS_A_ROUND * 1e3 / each))

    our_repeats = repeats(ours(1))
    if case.peer is None:
        return min(ours(our_repeats) for _ in range(ROUNDS)), math.nan
    call = bind_peer(case, case.peer)
    expected = call().astype(np.complex128)
    if case.is_repeatable:
        subprocess.run([program, "run", *arguments, "-o", folder / "results.npz"], check=True)
        got = next(iter(np.load(folder / "results.npz").values()))
        if got.shape != expected.shape or not abs(got - expected).max() <= TOLERANCE * abs(expected).max():
            raise RuntimeError(f"{case.op} differs from MindSpore")
    their_repeats = repeats(milliseconds(call))
    rounds = [(ours(our_repeats), median(milliseconds(call) for _ in range(their_repeats))) for _ in range(ROUNDS)]
    return min(first for first, _ in rounds), min(second for _, second in rounds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graft", type=os.path.abspath, default="build/bin/graft")
    parser.add_argument("-k", dest="pattern", default="", help="only the families whose name matches")
    args = parser.parse_args()
    ms.set_context(mode=ms.PYNATIVE_MODE, device_target="CPU", runtime_num_threads=1)
    ms.runtime.launch_blocking()

    print("| Family | Operator | graft, ms | Ten times the size | Growth | MindSpore over graft |")
    print("|---|---|---|---|---|---|")
    passed = True
    for family, (make, size, growth) in FAMILIES.items():
        if not re.search(args.pattern, family):
            continue
        with tempfile.TemporaryDirectory() as scratch:
            cases = make(size), make(10 * size)
            (small, small_peer), (large, large_peer) = (measure(args.graft, case, Path(scratch)) for case in cases)
        ratios = "" if math.isnan(small_peer) else f"{small_peer / small:.2f}, {large_peer / large:.2f}"
        print(
            f"| {family} | `{cases[0].op}` | {small:.3g} | {large:.3g} | {large / small:.1f} | {ratios} |", flush=True
        )
        is_slow = small > MOST_SLOWDOWN * small_peer or large > MOST_SLOWDOWN * large_peer
        passed &= not is_slow and large / small <= MOST_EXCESS_GROWTH * growth
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
