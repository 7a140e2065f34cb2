"""Compares Winograd's algorithm, chains and approximations with -O0."""

import layers
from network import deviation, graft, run

TOLERANCE = 2e-5
CHANNEL_AXIS = {3: 2, 4: 1}
EXPECTED_OPS = {
    "convolutions": ["cpu.split_tiles", "cpu.join_tiles", "cpu.scratch", "prim.insert"],
    "bottlenecks": ["cpu.scratch"],
    "transformer": ["cpu.scratch"],
    "few_features": ["window [9, 1"],
}


def check(label, outputs, expected):
    assert (error := deviation(outputs, expected)) < TOLERANCE, f"{label} is off by {error}"


for net in layers.all_networks():
    model, feed = net.model(), net.feed()
    expected = run(*model, *feed, "-O0")

    # Going on from the written program also proves that the new ops read back.
    graft("compile", *model, *net.signature(), "--emit=fuse", "-o", "fused.mlir")
    with open("fused.mlir") as file:
        program = file.read()
    assert all(op in program for op in EXPECTED_OPS[net.name]), net.name
    alone = run("fused.mlir", *feed, "--threads=1")
    check(net.name, alone, expected)
    assert run(*model, *feed, "--threads=5") == alone, f"{net.name} depends on the threads"

    names = net.shapes(named=lambda rank, axis: axis != CHANNEL_AXIS[rank])
    check(f"{net.name} with named dimensions", run(*model, *feed, *names, "--threads=3"), expected)

# Where ReLU's input rounds to the other sign, its gradient jumps.
smooth = layers.convolutions(activation=lambda net, x: net.op("tanh", x))
for net in [smooth, layers.transformer()]:
    gradient = net.gradient()
    check(f"the gradient of {net.name}", run(*gradient, "--threads=3"), run(*gradient, "-O0"))
