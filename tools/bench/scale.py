#!/usr/bin/env python3
"""Times the compilation of very large graphs, beside that of graphs a tenth their size."""

import argparse
import json
import os
import random
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

Node = dict[str, Any]
MOST_SECONDS, MOST_BYTES, MOST_GROWTH = 60, 2e9, 12
INPUTS = {"x": "f32[16,16]", "y": "f32[16,16]", "row": "f32[16]"}
UNARY = ("Abs", "Neg", "ReLU", "Sigmoid", "Softmax", "Square", "Tanh")
BINARY = ("Add", "MatMul", "Maximum", "Mul", "Sub")


class Builder:
    """Draws operators at random, so that few stretches of a graph are alike."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.random = random.Random(1)

    def add(self, op: str, *inputs: Any, **attrs: Any) -> str:
        name = f"n{len(self.nodes)}"
        self.nodes.append({"name": name, "op": op, "inputs": inputs, "attrs": attrs})
        return name

    def step(self, value: str, other: str) -> str:
        draw = self.random.random()
        if draw < 0.4:
            return self.add(self.random.choice(UNARY), value)
        if draw < 0.8:
            return self.add(self.random.choice(BINARY), value, other)
        if draw < 0.85:
            return self.add("BiasAdd", value, "row")
        if draw < 0.9:
            return self.add("Mul", value, self.random.random())
        if draw < 0.95:
            return self.add("Transpose", value, [1, 0])
        return self.add("Sub", value, self.add("ReduceMean", value, 1, keep_dims=True))


def chain(builder: Builder, count: int) -> str:
    value = "x"
    while len(builder.nodes) < count:
        value = builder.step(value, "y")
    return value


def wide(builder: Builder, count: int) -> str:
    """Short branches from the inputs, which all come before the tree that adds them up."""
    ends: list[str] = []
    while len(builder.nodes) + len(ends) < count:
        value = builder.add("Add", "x", len(ends))
        for _ in range(8):
            value = builder.step(value, "y")
        ends.append(value)
    while len(ends) > 1:
        ends = [builder.add("Add", *pair) for pair in zip(ends[::2], ends[1::2], strict=False)] + ends[len(ends) & ~1 :]
    return ends[0]


def measure(command: list[str], form: Callable[[Builder, int], str], count: int, folder: Path) -> tuple[float, int]:
    """The processor time and the peak memory of one compilation."""
    builder = Builder()
    output = form(builder, count)
    inputs = [{"name": name, "type": spec} for name, spec in INPUTS.items()]
    graph = folder / f"{form.__name__}{count}.json"
    main = {"inputs": inputs, "nodes": builder.nodes, "output": output}
    graph.write_text(json.dumps({"graft": 1, "functions": {"main": main}}))
    process = os.posix_spawnp(command[0], [*command, str(graph), "-o", str(folder / "model.o")], os.environ)
    _, status, usage = os.wait4(process, 0)
    if status != 0:
        sys.exit(f"{graph.name} did not compile")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graft", default="build/bin/graft")
    parser.add_argument("--nodes", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="a folder for the graphs")
    options = parser.parse_args()
    passed = True
    with tempfile.TemporaryDirectory() as scratch:
        for form in (chain, wide):
            command, folder = [options.graft, "compile"], options.keep or Path(scratch)
            folder.mkdir(parents=True, exist_ok=True)
            small, _ = measure(command, form, options.nodes // 10, folder)
            seconds, peak = measure(command, form, options.nodes, folder)
            growth = f"{seconds / small:.1f} times the {small:.1f} s of a tenth"
            print(f"{form.__name__}: {seconds:.1f} s and {peak / 1e9:.2f} GB; {growth}")
            passed &= seconds < MOST_SECONDS and peak < MOST_BYTES and seconds <= MOST_GROWTH * small
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
