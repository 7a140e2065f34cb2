"""Each schedule gives what the CPU does, in any order of threads."""

import os
import sys

import cases
import layers
from network import run

GPU = ["--target", "cuda", "--no-host-fallback"]


def compare(net, arguments, *flags, **options):
    expected = run(*arguments, "--math=strict")
    os.environ["GRAFT_STANDIN_ORDER"] = str(len(arguments) + len(flags))
    net.check(run(*arguments, *GPU, *flags), expected, flags, **options)


def infer(net, *flags, **options):
    compare(net, net.model() + net.feed(), *flags, **options)


def products():
    infer(cases.products())
    infer(cases.products(), "--math=tf32", "--gpu-arch=sm_90")
    for element in ("float16", "bfloat16", "float64"):
        infer(cases.products(element), "--math=strict")


def schedules():
    for net in (cases.convolutions(), cases.reductions(), cases.rows(), cases.movements()):
        infer(net)
        compare(net, net.gradient())
    infer(cases.reductions(), "-O0")


def named():
    net = cases.reductions()
    infer(net, *net.shapes(lambda rank, axis: True))
    net = cases.rows()
    infer(net, *net.shapes(lambda rank, axis: axis == 0))
    net = cases.convolutions()
    infer(net, *net.shapes(lambda rank, axis: axis != 1))
    compare(net, net.gradient(), *net.shapes(lambda rank, axis: axis == 0))
    net = layers.transformer()
    infer(net, *net.shapes(lambda rank, axis: axis < 2))


def networks():
    for net in (layers.convolutions(), layers.bottlenecks(), layers.transformer()):
        infer(net)
        infer(net, "--math=tf32", tolerance=5e-3)


globals()[sys.argv[1]]()
