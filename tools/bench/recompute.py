#!/usr/bin/env python3
"""Measures the workspace and the time of ResNet-18's gradient, with and without --recompute."""

from harness import INPUTS, MODEL, bench, make_parser
from models import photo, resnet

BATCH, ROUNDS, REPEAT = 16, 3, 3


def main() -> None:
    parser = make_parser(__doc__)
    args = parser.parse_args()

    folder = args.work / "resnet18_gradient"
    net, output = resnet(18, photo(batch=BATCH))
    net.save(output, folder)
    variables = [node["name"] for node in net.nodes if node["op"] == "null"]
    weights = ",".join(name for name in variables if name.endswith(("weight", "bias")))

    def measure(*flags: str) -> dict[str, float]:
        gradient = [*MODEL, *INPUTS, "--train", "--grad", weights]
        return bench(args.graft, folder, REPEAT, *gradient, f"--threads={args.threads}", *flags)

    rounds = [(measure(), measure("--recompute")) for _ in range(ROUNDS)]
    for key, unit, scale in [("workspace_bytes", "MB", 1e6), ("median_ms", "ms", 1)]:
        plain, recomputed = (min(pair[side][key] for pair in rounds) / scale for side in (0, 1))
        print(f"{plain:.0f} {unit} plain, {recomputed:.0f} {unit} with --recompute: {recomputed / plain:.2f} times")


if __name__ == "__main__":
    main()
