"""Compares the masks of Dropout and the slopes of RReLU with SplitMix64."""

import json
import subprocess
from pathlib import Path

COUNT, SEED, POSITION = 40_000, 2**63 + 5, 1000


def mix(z):
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


def uniform(seed, n):
    return (mix((mix(seed) + (n + 1) * 0x9E3779B97F4A7C15) % 2**64) >> 40) / 2**24


def run(op, attrs, *flags):
    nodes = [{"op": "null", "name": "x", "inputs": []}, {"op": op, "name": "y", "attrs": attrs, "inputs": [[0, 0]]}]
    Path("g.json").write_text(json.dumps({"nodes": nodes, "heads": [[1, 0]]}))
    command = ["graft", "run", "g.json", "--inputs", "i.json", "--train", *flags]
    result = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return result["output"][0]["data"], result["parameters"]["graft.random"]["data"]


Path("i.json").write_text(json.dumps({"x": {"type": f"f32[{COUNT}]", "data": -1}}))
Path("p.json").write_text(json.dumps({"graft.random": {"type": "u64[2]", "data": [7, POSITION]}}))
for seed, start, flags in [
    (0, 0, ["-O0"]),
    (SEED, 0, ["--seed", str(SEED), "--threads", "3"]),
    (7, POSITION, ["--params", "p.json", "--threads", "1"]),
]:
    expected = [-2.0 * (uniform(seed, start + n) < 0.5) for n in range(COUNT)]
    assert run("Dropout", {"p": 0.5}, *flags) == (expected, [seed, start + COUNT]), flags

slopes, _ = run("LeakyReLU", {"act_type": "rrelu", "lower_bound": 0.25, "upper_bound": 0.75})
assert all(abs(got + 0.25 + uniform(0, n) / 2) < 1e-6 for n, got in enumerate(slopes))
