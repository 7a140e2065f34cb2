#!/usr/bin/env python3
"""Measures the workspace and the time of ResNet-18's gradient, with and without --recompute."""

import argparse
import json
import os
import subprocess
from pathlib import Path

from models import photo, resnet

BATCH, ROUNDS = 16, 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graft", type=os.path.abspath, default="build/bin/graft")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--work", type=Path, default=Path("build/bench"), help="where the model's files are kept")
    args = parser.parse_args()

    folder = args.work / "resnet18_gradient"
    net, output = resnet(18, photo(batch=BATCH))
    net.save(output, folder)
    variables = [node["name"] for node in net.nodes if node["op"] == "null"]
    weights = ",".join(name for name in variables if name.endswith(("weight", "bias")))

    def measure(*flags: str) -> dict[str, float]:
        model = ["model-symbol.json", "--params", "model-0000.params", "--inputs", "inputs.npz"]
        timing = ["--threads", str(args.threads), "--repeat", "3", "--json"]
        command = [args.graft, "bench", *model, "--train", "--grad", weights, *timing, *flags]
        return json.loads(subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True).stdout)

    rounds = [(measure(), measure("--recompute")) for _ in range(ROUNDS)]
    for key, unit, scale in [("workspace_bytes", "MB", 1e6), ("median_ms", "ms", 1)]:
        plain, recomputed = (min(pair[side][key] for pair in rounds) / scale for side in (0, 1))
        print(f"{plain:.0f} {unit} plain, {recomputed:.0f} {unit} with --recompute: {recomputed / plain:.2f} times")


if __name__ == "__main__":
    main()
