#!/usr/bin/env python3
"""Trains the digit classifier, and writes its graph, its weights and one unseen sample of each digit.

Needs `pip install scikit-learn`, which includes the data: "Optical Recognition of Handwritten Digits",
E. Alpaydin and C. Kaynak, UCI Machine Learning Repository, 1998.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

HIDDEN_UNITS = 48
DARKEST = 16


def node(op: str, name: str, *inputs: int, **attrs: object) -> dict[str, Any]:
    text = {key: str(value) for key, value in attrs.items()}
    return {"op": op, "name": name, "attrs": text, "inputs": [[index, 0, 0] for index in inputs]}


def graph() -> str:
    nodes = [
        node("null", "pixels"),
        node("_mul_scalar", "scaled", 0, scalar=1 / DARKEST),
        node("null", "hidden_weight"),
        node("null", "hidden_bias"),
        node("FullyConnected", "hidden", 1, 2, 3, num_hidden=HIDDEN_UNITS),
        node("Activation", "relu", 4, act_type="relu"),
        node("null", "scores_weight"),
        node("null", "scores_bias"),
        node("FullyConnected", "scores", 5, 6, 7, num_hidden=10),
        node("softmax", "probabilities", 8),
    ]
    variables = [index for index, entry in enumerate(nodes) if entry["op"] == "null"]
    lines = ",\n    ".join(json.dumps(entry) for entry in nodes)
    return f'{{\n  "nodes": [\n    {lines}\n  ],\n  "arg_nodes": {variables},\n  "heads": [[9, 0, 0]]\n}}\n'


def main() -> None:
    images, labels = load_digits(return_X_y=True)
    seen, unseen, seen_labels, unseen_labels = train_test_split(images, labels, test_size=0.2, random_state=0)
    model = MLPClassifier([HIDDEN_UNITS], max_iter=1000, random_state=0).fit(seen / DARKEST, seen_labels)
    right = int((model.predict(unseen / DARKEST) == unseen_labels).sum())
    print(f"{right} of {len(unseen)} unseen digits are right")

    folder = Path(__file__).parent
    weights: dict[str, Any] = {}
    for name, weight, bias in zip(["hidden", "scores"], model.coefs_, model.intercepts_, strict=True):
        weights[f"{name}_weight"] = np.ascontiguousarray(weight.T, np.float32)
        weights[f"{name}_bias"] = bias.astype(np.float32)
    np.savez_compressed(folder / "digits.npz", **weights)
    (folder / "digits-symbol.json").write_text(graph())
    np.savetxt(folder / "samples.txt", [unseen[unseen_labels == digit][0] for digit in range(10)], fmt="%d")


if __name__ == "__main__":
    main()
