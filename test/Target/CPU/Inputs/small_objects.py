"""Checks what -Os and --weights=f16 do to an object's size and to its results."""

from array import array
from pathlib import Path

from network import Network, deviation, graft, run

net = Network("net")
net.heads += [
    net.conv(net.input(1, 64, 28, 28), 64, 64, [3, 3], pad=[1, 1]),
    net.dense(net.op("Embedding", net.input(3), net.weight(500, 128), input_dim=500, output_dim=128), 128, 256),
]
own_bytes = sum(4 * len(values) for _, _, values in net.weights.values())
expected = run(*net.model(), *net.feed(), "-O0")


def size(*flags):
    graft("compile", *net.model(), *net.signature(), *flags, "-o", "net.o")
    return Path("net.o").stat().st_size / own_bytes


assert size() > 1.3, "Winograd's weights are larger"
assert 1 < size("-Os") < 1.1
assert 0.5 < size("--weights=f16") < 0.6
assert deviation(run(*net.model(), *net.feed(), "-Os"), expected) < 2e-5
assert deviation(run(*net.model(), *net.feed(), "--weights=f16"), expected) < 2e-3

# A table of single numbers stays exact.
net = Network("table")
net.heads.append(net.op("Embedding", net.input(3), net.weight(500, 1), input_dim=500, output_dim=1))
assert run(*net.model(), *net.feed(), "--weights=f16") == run(*net.model(), *net.feed())

# Weights that f16 cannot hold stay as they are.
for scale in [1e7, 1e-7]:
    net = Network("scaled")
    net.heads.append(net.dense(net.input(3, 128), 128, 256))
    for _, _, values in net.weights.values():
        values[:] = array("f", (value * scale for value in values))
    assert run(*net.model(), *net.feed(), "--weights=f16") == run(*net.model(), *net.feed())
