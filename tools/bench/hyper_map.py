#!/usr/bin/env python3
"""Times the compilation of a HyperMap over many input tensors, to show how it grows with their number."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

SHAPES, ROUNDS = 100, 3


def graph(count: int) -> dict[str, Any]:
    types = [f"f32[{1 + index % SHAPES // 10},{1 + index % 10}]" for index in range(count)]
    scale = {"inputs": ["k", "x"], "nodes": [{"name": "y", "op": "Mul", "inputs": ["x", "k"]}], "output": "y"}
    main = {
        "inputs": [{"name": "k", "type": "float"}, {"name": "xs", "type": types}],
        "nodes": [
            {"name": "f", "op": "Partial", "inputs": ["scale", "k"]},
            {"name": "ys", "op": "HyperMap", "inputs": ["f", "xs"]},
        ],
        "output": "ys",
    }
    overloads = [
        {"types": ["Number", "Number"], "function": "ScalarMul"},
        {"types": ["Number", "Tensor"], "function": "scale_tensor"},
    ]
    return {"graft": 1, "overloads": {"scale": overloads}, "functions": {"scale_tensor": scale, "main": main}}


def seconds(program: str, count: int) -> float:
    """The least of a few runs."""
    times = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "graph.json")
        path.write_text(json.dumps(graph(count)))
        for _ in range(ROUNDS):
            start = time.perf_counter()
            subprocess.run([program, "compile", path, "-o", path.with_name("model.o")], check=True)
            times.append(time.perf_counter() - start)
    return min(times)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graft", default="build/bin/graft")
    parser.add_argument("--count", type=int, default=1000, help="the smaller number of tensors")
    parser.add_argument("--growth", type=float, default=12, help="fail if ten times as many take longer by more")
    args = parser.parse_args()
    few, many = seconds(args.graft, args.count), seconds(args.graft, 10 * args.count)
    print(f"{args.count} tensors: {few:.2f} s; {10 * args.count} tensors: {many:.2f} s, {many / few:.1f} times as long")
    return int(many / few > args.growth)


if __name__ == "__main__":
    sys.exit(main())
