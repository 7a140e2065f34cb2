"""The gradients that no conformance case asks for, against central differences in f64 along a random direction."""

import math
import random
import re

from functions import function, node, program
from symbols import run, tensor

STEP = 1e-6
random.seed(9)


def drawn(kind, least=0.1, greatest=0.9):
    count = math.prod(map(int, re.findall(r"\d+", kind.partition("[")[2]))) * (2 if kind[0] == "c" else 1)
    return tensor(kind, [random.uniform(least, greatest) for _ in range(count)])


def reals(*shape):
    return drawn(f"f64{list(shape)}")


ROW = [reals(2, 3), reals(2, 3), reals(2, 1), reals(2, 1)]
BOXES = tensor("f64[2,4]", [1.5, 2.25, 9.5, 8.75, 3.25, 1.5, 12.5, 6.25])
# The operator, its attributes, and its inputs. Those that hold f64 or c128 vary.
CASES = [
    ("AudioSpectrogram", {"window_size": 20, "stride": 7}, reals(40, 2)),
    ("BoundingBoxDecode", {"max_shape": [100, 100]}, BOXES, reals(2, 4)),
    ("CTCLossV2Grad", {}, reals(1), reals(4, 1, 3), tensor("i32[1,2]", [1, 2]), [4], [2], tensor("[1]"), tensor("[1]")),
    ("Coalesce", {}, tensor("i64[1,4]", [2, 0, 2, 1]), reals(4), tensor("i64[1]", 3)),
    ("HSVToRGB", {}, reals(1, 2, 3, 3)),
    ("HashtableLookup", {}, tensor("i32[3]", [5, 6, 5]), tensor("i32[2]", [1, 5]), reals(2, 2)),
    ("IOU", {}, BOXES, tensor("f64[1,4]", [2.1, 3.3, 7.7, 11.9])),
    ("LARSUpdate", {"hyperpara": 1}, reals(3), reals(3), reals(), reals(), reals(), reals()),
    ("LayerNormBetaGammaBackprop", {"shape_gamma": [3]}, *ROW),
    ("LayerNormBetaGammaBackpropV2", {"shape_gamma": [3]}, *ROW[:2]),
    ("LayerNormXBackprop", {}, *ROW, reals(3)),
    ("LayerNormXBackpropV2", {}, *ROW, reals(3)),
    ("LinSpace", {}, reals(), reals(), 5),
    ("LogMatrixDeterminant", {}, drawn("c128[3,3]")),
    ("Lstsq", {}, reals(4, 2), reals(4, 3)),
    ("Lstsq", {}, reals(2, 4), reals(2, 1)),
    ("MatrixDeterminant", {}, drawn("c128[3,3]")),
    ("MatrixInverse", {"adjoint": True}, drawn("c128[3,3]")),
    ("Mfcc", {"filter_bank_channel_num": 4, "dct_coeff_num": 3}, reals(1, 2, 33), 8000),
    ("OneHot", {}, tensor("i32[2]", [0, 2]), 3, reals(), reals()),
    ("Real", {}, drawn("c128[3]")),
    ("Rfft", {"fft_length": 36}, reals(2, 30)),
    ("Unique", {}, reals(4)),
]


def check(op, attrs, *arguments):
    inputs = {
        f"x{i}": each
        for i, each in enumerate(arguments)
        if isinstance(each, dict) and each["type"][:3] in ("f64", "c12")
    }
    named = [f"x{i}" if f"x{i}" in inputs else each for i, each in enumerate(arguments)]
    # Any result becomes a real number, through both parts of each element.
    measure = function(
        "y",
        node("z", "Cast", "y", {"dtype": "c128"}),
        node("turned", "Mul", "z", tensor("c128[]", [0.6, 0.8])),
        node("real", "Real", "turned"),
        node("wave", "Sin", "real"),
        node("sum", "ReduceSum", "wave"),
    )
    loss = function(" ".join(inputs), node("y", op, *named, **attrs), node("sums", "HyperMap", "y", ops="measure"))
    calls = node("df", "GradOperation", "loss", get_all=True, get_value=True), node("both", "df", *inputs)
    directions = {name: [random.uniform(-1, 1) for _ in value["data"]] for name, value in inputs.items()}

    def evaluate(distance):
        moved = {
            name: tensor(
                value["type"], [x + distance * d for x, d in zip(value["data"], directions[name], strict=True)]
            )
            for name, value in inputs.items()
        }
        sums, gradients = run(*program(moved, *calls, loss=loss, measure=measure))
        slope = sum(
            g * d
            for each, along in zip(gradients, directions.values(), strict=True)
            for g, d in zip(each["data"], along, strict=True)
        )
        return sum(each["data"][0] for each in (sums if isinstance(sums, list) else [sums])), slope

    (ahead, slope_ahead), (behind, slope_behind) = evaluate(STEP), evaluate(-STEP)
    expected, got = (ahead - behind) / (2 * STEP), (slope_ahead + slope_behind) / 2
    assert expected != 0 and math.isclose(got, expected, rel_tol=1e-5), f"{op}: {got}, but expected {expected}"


if __name__ == "__main__":
    for case in CASES:
        check(*case)
