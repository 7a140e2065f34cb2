"""Builds MXNet graphs with random tensors, and runs them."""

import json
import math
import random
import struct
import subprocess
from array import array
from pathlib import Path

CODES = {"F32": "f", "F64": "d"}


def graft(*arguments):
    return subprocess.run(["graft", *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True).stdout


def save(path, tensors):
    header, data = {}, b""
    for name, (element, shape, values) in tensors.items():
        start, data = len(data), data + values.tobytes()
        header[name] = {"dtype": element, "shape": shape, "data_offsets": [start, len(data)]}
    text = json.dumps(header).encode()
    Path(path).write_bytes(struct.pack("<Q", len(text)) + text + data)


def run(*arguments):
    """The elements of each output."""
    graft("run", *arguments, "-o", "out.safetensors")
    data = Path("out.safetensors").read_bytes()
    start = 8 + struct.unpack_from("<Q", data)[0]
    entries = [entry for name, entry in json.loads(data[8:start]).items() if name != "__metadata__"]
    return [array(CODES[entry["dtype"]], data[start:][slice(*entry["data_offsets"])]) for entry in entries]


def deviation(outputs, expected):
    """The greatest error, as a share of its output's largest element."""
    worst = 0
    for got, wanted in zip(outputs, expected, strict=True):
        # `max` would pass over a NaN.
        assert all(map(math.isfinite, got)) and all(map(math.isfinite, wanted))
        worst = max(worst, max(abs(a - b) for a, b in zip(got, wanted, strict=True)) / max(map(abs, wanted)))
    return worst


class Network:
    """With `exact`, all values are small integers, so every order of summation gives the same bits."""

    def __init__(self, name, exact=False):
        self.name, self.exact, self.random = name, exact, random.Random(name)
        self.nodes, self.heads, self.inputs, self.weights = [], [], {}, {}

    def op(self, name, *operands, **attrs):
        edges = [[operand, 0, 0] for operand in operands]
        self.nodes.append({"op": name, "name": f"n{len(self.nodes)}", "attrs": attrs, "inputs": edges})
        return len(self.nodes) - 1

    def _variable(self, home, shape, element, bound):
        pool = range(-3, 4) if self.exact else [self.random.uniform(-bound, bound) for _ in range(997)]
        values = array(CODES[element], self.random.choices(pool, k=math.prod(shape)))
        home[f"n{len(self.nodes)}"] = element, shape, values
        return self.op("null")

    def input(self, *shape, element="F32"):
        return self._variable(self.inputs, shape, element, 1)

    def weight(self, *shape, element="F32"):
        return self._variable(self.weights, shape, element, math.sqrt(3 / math.prod(shape[1:])))

    def conv(self, x, channels, features, kernel, groups=1, **attrs):
        weights = self.weight(features, channels // groups, *kernel), self.weight(features)
        return self.op("Convolution", x, *weights, kernel=kernel, num_filter=features, num_group=groups, **attrs)

    def dense(self, x, depth, columns, element="F32"):
        weight = self.weight(columns, depth, element=element)
        return self.op("FullyConnected", x, weight, num_hidden=columns, no_bias=True, flatten=False)

    def model(self):
        """Writes the graph and its weights, and gives the arguments that name them."""
        graph = {"nodes": self.nodes, "heads": [[head, 0, 0] for head in self.heads]}
        Path(f"{self.name}.json").write_text(json.dumps(graph))
        save(f"{self.name}.safetensors", self.weights)
        return [f"{self.name}.json", "--params", f"{self.name}.safetensors"]

    def feed(self):
        save(f"{self.name}-inputs.safetensors", self.inputs)
        return ["--inputs", f"{self.name}-inputs.safetensors"]

    def gradient(self):
        """Arguments for `run` that make every tensor an input, and ask for its gradient."""
        tensors = self.inputs | self.weights
        save(f"{self.name}-all.safetensors", tensors)
        return [self.model()[0], "--inputs", f"{self.name}-all.safetensors", "--grad", ",".join(tensors)]

    def check(self, outputs, expected, flags, tolerance=2e-5):
        """Compares the outputs of a run with `flags`: to the bit if the network is exact."""
        for number, (got, wanted) in enumerate(zip(outputs, expected, strict=True)):
            where = f"{self.name} {flags}: output {number}"
            if self.exact:
                assert got == wanted, f"{where} differs"
            else:
                assert (error := deviation([got], [wanted])) < tolerance, f"{where} is off by {error}"

    def shapes(self, named=lambda rank, axis: False):
        """Flags for the inputs' shapes, with a name of its own for each axis that `named` accepts."""
        flags = []
        for name, (_, shape, _) in self.inputs.items():
            sizes = [f"{name}_{axis}" if named(len(shape), axis) else str(size) for axis, size in enumerate(shape)]
            flags.append(f"--shape={name}={','.join(sizes)}")
        return flags

    def signature(self):
        return self.shapes() + [f"--type={name}={element.lower()}" for name, (element, _, _) in self.inputs.items()]
