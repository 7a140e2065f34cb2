"""Writes the graphs of a bundle's cases, and says what inputs they take."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import models
import numpy as np
import train
from harness import MODEL, shape_flags, type_flags
from seeded import Draw


@dataclass
class Source:
    arguments: list[str]  # For `graft compile`, in the folder that has the files.
    feeds: list[list[Draw]]
    peer: list[Any]
    redraw: bool = False  # Whether the weights are too large to carry.
    moments: dict[str, int] = field(default_factory=dict)


PEERS: dict[str, list[Any]] = {
    "resnet18": ["resnet", 18],
    "resnet50": ["resnet", 50],
    "mobilenet_v2": ["mobilenet_v2"],
    "minilm": ["bert", 384, 6, 12],
    "lstm": ["lstm", 80, 256, 2],
    "mlp": ["mlp", [("dense", 64, 128), ("dense", 128, 128), ("dense", 128, 10)]],
}


def network(name: str, folder: Path, _: str) -> Source:
    net, output = models.MODELS[name]()
    net.save(output, folder)
    arguments = [*MODEL, *shape_flags(net.inputs), *type_flags(net.inputs)]
    # Two images of noise pool to nearly the same features, unless they differ in contrast.
    feeds = [[Draw.like(x, 10 * gain + i, gain) for i, x in enumerate(net.inputs.values())] for gain in (1, 3)]
    return Source(arguments, feeds, PEERS[name], redraw=True)


def training(name: str, folder: Path, _: str) -> Source:
    shape, layers = train.MODELS[name]
    weights, batch = train.draw(shape, layers)
    (folder / "step.json").write_text(json.dumps(train.graft_graph(layers, weights, batch)))
    np.savez(folder / "weights.npz", **weights)
    feeds = [[Draw.like(batch["x"], i), replace(Draw.like(batch["y"], i + 1), one_hot=True)] for i in (10, 20)]
    moments = {f"m_{key}": value.size for key, value in weights.items()}
    return Source(["step.json", "--params", "weights.npz"], feeds, ["training", layers], moments=moments)


def layer(folder: Path, element: str, op: str, shapes: dict[str, list[int]], peer: list[Any], **attrs: Any) -> Source:
    """One operator on the tensors of `shapes`, of which `weight` is a constant."""
    types = {name: f"{element}[{','.join(map(str, shape))}]" for name, shape in shapes.items()}
    inputs = [name for name in shapes if name != "weight"]
    main = {
        "inputs": [{"name": name, "type": types[name]} for name in inputs],
        "nodes": [{"name": "y", "op": op, "inputs": list(shapes), "attrs": attrs}],
        "output": "y",
    }
    graph: dict[str, Any] = {"graft": 1, "functions": {"main": main}}
    if "weight" in shapes:
        data = Draw(0, shapes["weight"], "f32", -1, 1).values().ravel().tolist()
        graph["parameters"] = {"weight": {"type": types["weight"], "data": data}}
    (folder / "layer.json").write_text(json.dumps(graph))
    feeds = [[Draw(seed + i, shapes[name], element, -1, 1) for i, name in enumerate(inputs)] for seed in (10, 20)]
    return Source(["layer.json"], feeds, peer)


def matmul(rows: int, depth: int, columns: int, folder: Path, element: str) -> Source:
    return layer(folder, element, "MatMul", {"a": [rows, depth], "b": [depth, columns]}, ["matmul"])


def convolution(batch: int, side: int, channels: int, folder: Path, element: str) -> Source:
    shapes = {"x": [batch, side, side, channels], "weight": [channels, 3, 3, channels]}
    attrs = {"out_channel": channels, "kernel_size": 3, "pad_mode": "same", "data_format": "NHWC"}
    return layer(folder, element, "Conv2D", shapes, ["convolution", channels], **attrs)


SINGLE, HALF = ("f32", "tf32"), ("f16", "bf16")

# Each network's precisions, and a function of a folder and one of them.
SOURCES: dict[str, tuple[tuple[str, ...], Callable[[Path, str], Source]]] = {
    **{name: (SINGLE, partial(network, name)) for name in models.MODELS},
    **{f"train_{name}": (SINGLE, partial(training, name)) for name in train.MODELS},
    "matmul": (HALF, partial(matmul, 4096, 4096, 4096)),
    "matmul_odd": (HALF, partial(matmul, 1001, 777, 1235)),
    "conv3x3": (HALF, partial(convolution, 32, 56, 128)),
}
