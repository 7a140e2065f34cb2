"""Each kind of kernel gives what the CPU does, and passes the assertions of Huawei's device templates."""

import os
import sys

import cases
import layers
import tiles
from network import run

NPU = ["--target", "ascend"]


def compare(net, arguments, *flags):
    expected = run(*arguments, "--math=strict")
    net.check(run(*arguments, *NPU, *flags), expected, flags)
    # The templates compute no values.
    os.environ["GRAFT_STANDIN_TEMPLATES"] = "1"
    run(*arguments, *NPU, *flags)
    del os.environ["GRAFT_STANDIN_TEMPLATES"]


def infer(net, *flags):
    compare(net, net.model() + net.feed(), *flags)


def train(net, *flags):
    compare(net, net.gradient(), *flags)


def products():
    infer(cases.products(), "--no-host-fallback")
    infer(cases.products("float16"), "--no-host-fallback", "--math=strict")
    infer(tiles.wide_products(), "--no-host-fallback")


def convolutions():
    train(cases.convolutions(), "--no-host-fallback")


def windows():
    train(tiles.windows(), "--no-host-fallback")


def reductions():
    train(cases.reductions())
    train(cases.rows(), "--no-host-fallback")


def movements():
    train(cases.movements(), "--no-host-fallback")
    train(tiles.pieces(), "--no-host-fallback")
    infer(tiles.integers(), "--no-host-fallback")


def networks():
    infer(layers.transformer(), "--no-host-fallback")
    infer(layers.bottlenecks(), "--no-host-fallback", "-O0")


globals()[sys.argv[1]]()
