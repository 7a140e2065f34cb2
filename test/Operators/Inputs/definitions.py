"""Checks against their definitions what the small conformance cases cannot: long inputs, tails and randomness."""

import math
import random
from statistics import NormalDist, fmean, pvariance

from symbols import Graph, alone, run, tensor


def apply(name, *tensors, **attrs):
    return [float(value) for value in run(*alone(name, tensors, **attrs))[0]["data"]]


def test_sorting():
    keys = random.choices(range(40), k=1000)
    descending = sorted(range(1000), key=lambda index: -keys[index])
    assert apply("argsort", tensor("[1000]", keys), is_ascend=False) == descending
    assert apply("topk", tensor("i64[1000]", keys), k=37) == descending[:37]
    assert apply("argsort", tensor("[4]", ["nan", 2, "-inf", 1])) == [2, 3, 1, 0]


def inverse_erf(x):
    return NormalDist().inv_cdf((x + 1) / 2) / math.sqrt(2)


def test_special_functions():
    for name, function, points in [
        ("gammaln", math.lgamma, [-30.3, -0.5, 1e-9, 0.4, 3.5, 9.99, 10, 1e6]),
        ("gamma", math.gamma, [-2.5, -1.5, 0.1, 5, 100]),
        ("erfinv", inverse_erf, [-0.9999, -0.3, 1e-3, 0.7]),
        ("arcsinh", math.asinh, [-1e200, -1e-20, 0, 3]),
        ("arccosh", math.acosh, [1 + 1e-12, 2, 1e200]),
        ("arctanh", math.atanh, [-0.999, 1e-20]),
        ("cbrt", math.cbrt, [-27, 1e-30]),
    ]:
        for point, got in zip(points, apply(name, tensor(f"f64[{len(points)}]", points)), strict=True):
            assert math.isclose(got, function(point), rel_tol=1e-11), (name, point, got)


def test_distributions():
    count = 40000
    for name, attrs, mean, variance in [
        ("random_poisson", {"lam": 9.9}, 9.9, 9.9),
        ("random_poisson", {"lam": 10}, 10, 10),
        ("random_poisson", {"lam": 5000}, 5000, 5000),
        ("random_gamma", {"alpha": 0.3, "beta": 2}, 0.6, 1.2),
        ("random_randint", {"low": -(2**40), "high": 2**40, "dtype": "int64"}, 0, 2**82 / 12),
    ]:
        sample = apply(name, shape=count, **attrs)
        assert abs(fmean(sample) - mean) < 5 * math.sqrt(variance / count), (name, attrs)
        assert abs(pvariance(sample) / variance - 1) < 0.1, (name, attrs)


def test_dropout_in_a_loop():
    """Each step draws a mask of its own, and the gradient sees the same ones."""
    step, graph = Graph(), Graph()
    body = step.ending(step.op("Dropout", step.variable("row")))
    places = {"in_data_locs": [0], "in_state_locs": [], "remain_locs": []}
    loop = graph.op("_foreach", graph.variable("x"), subgraphs=[body], num_outputs=1, num_out_data=1, **places)
    (dropped,), (gradient,) = run(graph.ending(loop), {"x": tensor("[2,64]")}, "--train", "--grad", "x")
    assert set(dropped["data"]) == {0, 2} and dropped["data"][:64] != dropped["data"][64:]
    assert gradient == dropped


random.seed(0)
test_sorting()
test_special_functions()
test_distributions()
test_dropout_in_a_loop()
