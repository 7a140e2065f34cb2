"""Takes the steps that fine_tuning_reference.py took in MXNet, and compares the weights and the predictions."""

import json
import math
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
reference = json.loads((HERE / "fine-tuning-steps.json").read_text())


def run(entry, inputs, state):
    Path("i.json").write_text(json.dumps(inputs))
    Path("p.json").write_text(json.dumps(state))
    command = ["graft", "run", HERE / "fine-tuning.json", "--entry", entry, "--inputs", "i.json", "--params", "p.json"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def compare(name, got, want):
    for a, b in zip(got["data"], want["data"], strict=True):
        assert math.isclose(a, b, rel_tol=1e-4, abs_tol=1e-5), f"{name}: {a} != {b}"


state = reference["head"]
for batch in reference["batches"]:
    state = run("train", batch, state)["parameters"]

weights = {name.removeprefix("backbone."): value for name, value in state.items() if not name.startswith("m")}
assert weights.keys() == {name for name in reference["trained"] if "1_" not in name}, list(weights)
for name, value in weights.items():
    compare(name, value, reference["trained"][name])
compare("predictions", run("evaluate", {"images": batch["images"]}, state)["output"], reference["logs"])
