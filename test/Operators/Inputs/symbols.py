"""Builds small NNVM graphs and runs them."""

import json
import subprocess
from pathlib import Path


class Graph:
    def __init__(self):
        self.nodes = []

    def op(self, name, *inputs, subgraphs=(), **attrs):
        node = {"op": name, "name": f"n{len(self.nodes)}", "inputs": list(inputs), "subgraphs": list(subgraphs)}
        self.nodes.append(node | {"attrs": {key: str(value) for key, value in attrs.items()}})
        return [len(self.nodes) - 1, 0, 0]

    def variable(self, name):
        self.nodes.append({"op": "null", "name": name, "inputs": []})
        return [len(self.nodes) - 1, 0, 0]

    def ending(self, *heads):
        return {"nodes": self.nodes, "heads": list(heads), "attrs": {"mxnet_version": ["int", 10901]}}


def tensor(kind, data=1):
    return {"type": kind if kind[0].isalpha() else "f32" + kind, "data": data}


def attempt(graph, inputs, *flags):
    Path("g.json").write_text(json.dumps(graph))
    Path("i.json").write_text(json.dumps(inputs))
    command = ["graft", "run", "g.json", "--inputs", "i.json", *flags]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def run(graph, inputs, *flags):
    done = attempt(graph, inputs, *flags)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["output"]


def check_refusal(message, graph, inputs):
    done = attempt(graph, inputs)
    assert done.returncode == 1 and message in done.stderr, f"expected {message!r}, but got {done.stderr!r}"


def alone(name, tensors, **attrs):
    """The graph of one operator, and its inputs."""
    graph = Graph()
    inputs = {f"x{index}": value for index, value in enumerate(tensors)}
    return graph.ending(graph.op(name, *map(graph.variable, inputs), **attrs)), inputs
