"""Checks that the inner loops of products keep their sums in registers, on each kind of vector unit."""

import re

import layers
from network import graft

X86_SPILL = r"%[yz]mm\d+, -?\d*\(%r[sb]p\)"
TARGETS = [
    ("x86_64-linux", "x86-64-v3", r"vfmadd\w+ps.*%ymm", X86_SPILL),
    ("x86_64-linux", "x86-64-v4", r"vfmadd\w+ps.*%zmm", X86_SPILL),
    ("aarch64-linux", "neoverse-n1", r"fmla\s+v\d+\.4s", r"st[rp]\s+q\d+.*\[(sp|x29)"),
]
# A block that branches to its own label.
INNER_LOOP = re.compile(r"^(\.LBB\w+):.*\n((?:[^.\n].*\n)*?).*\s\1$", re.MULTILINE)
# No transform has as many, and a tile's step is unrolled to at least so many.
FEWEST_MULTIPLY_ADDS = 32

for net in [layers.convolutions(), layers.bottlenecks(), layers.transformer()]:
    for triple, cpu, multiply_add, spill in TARGETS:
        assembly = graft("compile", *net.model(), *net.signature(), "--triple", triple, "--cpu", cpu, "--emit=asm")
        loops = [body for _, body in INNER_LOOP.findall(assembly)]
        products = [body for body in loops if len(re.findall(multiply_add, body)) >= FEWEST_MULTIPLY_ADDS]
        assert products, f"{net.name} has no product's loop for {cpu}"
        for body in products:
            assert not re.search(spill, body), f"{net.name} spills on {cpu}:\n{body}"
