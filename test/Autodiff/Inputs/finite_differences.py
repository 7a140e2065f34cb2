"""Checks each primitive's rule against central differences in f64, to second order, with and without optimization.

For a primitive `y = p(x)`, the loss is `L = sum(sin(y + w))`, which has a second derivative even where `p` is linear.
For random `u` and along a random `v`, `grad L . v` must be the slope of `L`, and `grad(grad L . u) . v` that of
`grad L . u`.
"""

import json
import math
import random
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

STEP = 1e-5
SCALAR = "tensor<f64>"
random.seed(0)


def tensor(shape, element="f64"):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"


def case(operands, result, body, functions=""):
    """`body` computes %y from %x0, %x1... SIGNATURE is the types of all those, and T0, T1... and R each one's."""
    types = [tensor(shape) for shape in operands]
    names = {f"T{i}": name for i, name in enumerate(types)}
    names |= {"R": tensor(result), "SIGNATURE": f"({', '.join(types)}) -> {tensor(result)}"}
    body, functions = (re.sub(r"\b(T\d|R|SIGNATURE)\b", lambda m: names[m[0]], text) for text in (body, functions))
    return operands, result, body, functions


def simple(operands, result, op):
    return case(operands, result, f"%y = prim.{op} : SIGNATURE")


def positions(sizes, window, strides, low, high, dilations=None):
    spans = [(k - 1) * d + 1 for k, d in zip(window, dilations or [1] * len(window), strict=True)]
    return [(a + n + b - k) // s + 1 for n, k, s, a, b in zip(sizes, spans, strides, low, high, strict=True)]


def geometry(rank, dilated):
    window, strides, low, high, dilations = (
        [random.randint(*bounds) for _ in range(rank)] for bounds in [(1, 4), (1, 3), (0, 3), (0, 2), (1, 1 + dilated)]
    )
    sizes = [(k - 1) * d + random.randint(1, 4) for k, d in zip(window, dilations, strict=True)]
    return sizes, window, strides, low, high, dilations


def window_cases(rank):
    sizes, window, strides, low, high, _ = geometry(rank, dilated=False)
    low, high = ([min(side, size - 1) for side, size in zip(sides, window, strict=True)] for sides in (low, high))
    out = positions(sizes, window, strides, low, high)
    attributes = f"window {window} strides {strides} low {low} high {high}"
    yield simple([sizes, []], [math.prod(window), *out], f"unfold %x0 with %x1 {attributes}")
    yield simple([[math.prod(window), *out]], sizes, f"overlap_add %x0 {attributes}")
    for kind in ["add", "mul", "max", "min"]:
        yield simple([sizes], out, f"reduce_window {kind} %x0 {attributes}")


def conv_cases(rank, groups, channels, features):
    sizes, window, strides, low, high, dilations = geometry(rank, dilated=True)
    image, kernel = [2, *sizes, groups * channels], [*window, channels, groups * features]
    out = [2, *positions(sizes, window, strides, low, high, dilations), groups * features]
    attributes = f"%x0, %x1 strides {strides} dilations {dilations} low {low} high {high} groups {groups}"
    yield simple([image, kernel], out, f"conv {attributes}")
    yield simple([image, out], kernel, f"conv_filter_grad {attributes}")


INDICES = "%i = prim.constant dense<[[2, 0], [9, 0]]> : tensor<2x2xi64>\n"
COUNTDOWN = """
  %one = prim.constant dense<1> : tensor<i64>
  %n = prim.constant dense<{}> : tensor<i64>
  %y, %left = prim.loop(%x0, %n) : (R, tensor<i64>) -> (R, tensor<i64>) {{
  ^bb0(%v: R, %k: tensor<i64>):
    %sine = prim.unary sin %v : R
    %small = prim.constant dense<0.01> : R
    %rate = prim.binary mul %x1, %small : R
    %change = prim.binary mul %sine, %rate : R
    %next = prim.binary add %v, %change : R
    %fewer = prim.binary sub %k, %one : tensor<i64>
    %again = prim.compare ge %fewer, %one : tensor<i64>
    prim.yield %next, %fewer, %again : R, tensor<i64>, tensor<i1>
  }}"""
SCAN = """
  %last, %ys = prim.scan {} state(%x0) over(%x1) : (T0, T1) -> (T0, T1) {{
  ^bb0(%h: T0, %step: T0):
    %mixed = prim.binary mul %h, %x2 : T0
    %sum = prim.binary add %mixed, %step : T0
    %next = prim.unary cos %sum : T0
    prim.yield %next, %sum : T0, T0
  }}
  %spread = prim.broadcast %last axes [1] : (T0) -> R
  %y = prim.binary mul %ys, %spread : R"""
# The branch keeps the reinterpretations from folding each other away.
CHOICE_OF_COMPLEX = """
  %a = prim.reinterpret %x0 : (R) -> tensor<3xcomplex<f64>>
  %b = prim.reinterpret %x1 : (R) -> tensor<3xcomplex<f64>>
  %n = prim.cast %x2 : (T2) -> tensor<i64>
  %z = prim.case %n : (tensor<i64>) -> tensor<3xcomplex<f64>> {
    prim.yield %a : tensor<3xcomplex<f64>>
  }, {
    prim.yield %b : tensor<3xcomplex<f64>>
  }
  %y = prim.reinterpret %z : (tensor<3xcomplex<f64>>) -> R"""
POWER = """
func.func private @power(%x: R, %n: tensor<i64>) -> R {
  %y = prim.case %n : (tensor<i64>) -> R {
    prim.yield %x : R
  }, {
    %one = prim.constant dense<1> : tensor<i64>
    %m = prim.binary sub %n, %one : tensor<i64>
    %rest = func.call @power(%x, %m) : (R, tensor<i64>) -> R
    %product = prim.binary mul %rest, %x : R
    prim.yield %product : R
  }
  return %y : R
}"""


def all_cases():
    for kind in ["neg", "abs", "floor", "exp", "expm1", "sin", "cos", "tanh", "erf", "erfc"]:
        yield case([[5]], [5], f"%y = prim.unary {kind} %x0 : R")
    for kind in ["sqrt", "log", "log1p"]:
        yield case([[5]], [5], f"%p = prim.unary exp %x0 : R\n%y = prim.unary {kind} %p : R")
    for kind in ["add", "sub", "mul", "max", "min", "atan2"]:
        yield case([[5], [5]], [5], f"%y = prim.binary {kind} %x0, %x1 : R")
    for kind, operands in [("div", "%x0, %p"), ("rem", "%x0, %p"), ("pow", "%p, %x0")]:
        yield case([[9], [9]], [9], f"%p = prim.unary exp %x1 : R\n%y = prim.binary {kind} {operands} : R")
    yield case([[5], [5]], [5], "%c = prim.compare lt %x0, %x1 : R\n%y = prim.select %c, %x1, %x0 : R")
    yield simple([[5]], [5], "cast %x0")
    yield case([[5]], [5], "%i = prim.cast %x0 : (R) -> tensor<5xi8>\n%y = prim.cast %i : (tensor<5xi8>) -> R")
    yield simple([[3, 1]], [2, 3, 4, 1], "broadcast %x0 axes [1, 3]")
    yield simple([[2, 6]], [4, 3], "reshape %x0")
    yield simple([[2, 3, 4]], [3, 4, 2], "transpose %x0 [1, 2, 0]")
    yield case([[3, 2], [3, 2], []], [3, 2], CHOICE_OF_COMPLEX)
    yield simple([[7, 8, 3]], [3, 2, 1], "slice %x0 starts [1, 6, 2] strides [2, -3, -1]")
    yield simple([[2, 3], []], [5, 4], "pad %x0 with %x1 low [1, 0] high [2, 1]")
    yield simple([[2, 1], [2, 3]], [2, 4], "concat %x0, %x1 axis 1")
    yield case([[2, 3, 37]], [2, 2, 2, 37], INDICES + "%y = prim.gather %x0, %i axis 1 : (T0, tensor<2x2xi64>) -> R")
    for kind in ["add", "max", "min", "replace"]:
        scatter = f"%y = prim.scatter {kind} %x0, %i, %x1 axis 1 : (R, tensor<2x2xi64>, T1) -> R"
        yield case([[2, 3], [2, 2, 2]], [2, 3], INDICES + scatter)
    for kind in ["add", "mul", "max", "min"]:
        yield simple([[2, 3, 2]], [3], f"reduce {kind} %x0 axes [0, 2]")
    yield simple([[2, 3, 4], [2, 4, 5]], [2, 3, 5], "matmul %x0, %x1")
    yield case(
        [[4, 3], [5, 4]],
        [3, 5],
        """%a = prim.transpose %x0 [1, 0] : (T0) -> tensor<3x4xf64>
           %b = prim.transpose %x1 [1, 0] : (T1) -> tensor<4x5xf64>
           %y = prim.matmul %a, %b : (tensor<3x4xf64>, tensor<4x5xf64>) -> R""",
    )
    for rank in [1, 2]:
        yield from window_cases(rank)
    for sizes in [(1, 1, 2, 3), (1, 3, 1, 1), (1, 2, 2, 2), (2, 1, 3, 2), (2, 2, 1, 2), (3, 1, 1, 2)]:
        yield from conv_cases(*sizes)
    for direction in ["", "reverse"]:
        yield case([[3], [4, 3], [3]], [4, 3], SCAN.format(direction))
    for count in [1, 16, 17, 300]:
        yield case([[3], [3]], [3], COUNTDOWN.format(count))
    call = "%n = prim.constant dense<3> : tensor<i64>\n%y = func.call @power(%x0, %n) : (R, tensor<i64>) -> R"
    yield case([[3]], [3], call, POWER)


def module(operands, result, body, functions):
    """`main` gives L and `grad L . u` at x + v and at x - v, then both their gradients at x."""
    types, out = [tensor(shape) for shape in operands], tensor(result)
    listed = ", ".join(types)

    def names(stem):
        return ", ".join(f"%{stem}{i}" for i in range(len(types)))

    def declare(*stems):
        return ", ".join(f"%{stem}{i}: {name}" for stem in stems for i, name in enumerate(types))

    def total(name, source, shape):
        return f"{name} = prim.reduce add {source} axes {list(range(len(shape)))} : ({tensor(shape)}) -> {SCALAR}"

    def call(function, stem):
        return f"func.call @{function}({names(stem)}, {names('u')}, %w) : ({listed}, {listed}, {out}) -> {SCALAR}"

    def gradient(stem, function):
        return f"""%{stem}.one = prim.constant dense<1.0> : {SCALAR}
          {names(stem)}, %{stem}.value = prim.grad({names("x")}) seeds(%{stem}.one)
              : ({listed}, {SCALAR}) -> ({listed}, {SCALAR}) {{
          ^bb0({declare("a")}):
            %value = {call(function, "a")}
            prim.yield %value : {SCALAR}
          }}"""

    dot = "".join(
        f"""%m{i} = prim.binary mul %g{i}, %u{i} : {types[i]}
            {total(f"%t{i}", f"%m{i}", shape)}
            %s{i + 1} = prim.binary add %s{i}, %t{i} : {SCALAR}\n"""
        for i, shape in enumerate(operands)
    )
    returned = f"{', '.join([SCALAR] * 4)}, {listed}, {listed}"
    return f"""{functions}
      func.func private @loss({declare("x", "u")}, %w: {out}) -> {SCALAR} {{
        {body}
        %shifted = prim.binary add %y, %w : {out}
        %sines = prim.unary sin %shifted : {out}
        {total("%loss", "%sines", result)}
        return %loss : {SCALAR}
      }}
      func.func private @slope({declare("x", "u")}, %w: {out}) -> {SCALAR} {{
        {gradient("g", "loss")}
        %s0 = prim.constant dense<0.0> : {SCALAR}
        {dot}
        return %s{len(types)} : {SCALAR}
      }}
      func.func @main({declare("x", "above", "below", "u")}, %w: {out}) -> ({returned}) {{
        %0 = {call("loss", "above")}
        %1 = {call("loss", "below")}
        %2 = {call("slope", "above")}
        %3 = {call("slope", "below")}
        {gradient("first", "loss")}
        {gradient("second", "slope")}
        return %0, %1, %2, %3, {names("first")}, {names("second")} : {returned}
      }}"""


def check(number, description):
    operands, result, body, _ = description
    numbers = random.Random(number)

    def draw(shapes):
        return [[numbers.uniform(-1, 1) for _ in range(math.prod(shape))] for shape in shapes]

    x, v, u = draw(operands), draw(operands), draw(operands)
    above, below = (
        [[a + step * b for a, b in zip(*pair, strict=True)] for pair in zip(x, v, strict=True)]
        for step in (STEP, -STEP)
    )
    values = zip([*operands * 4, result], [*x, *above, *below, *u, *draw([result])], strict=True)
    inputs = {f"input{i}": {"type": f"f64{shape}", "data": data} for i, (shape, data) in enumerate(values)}
    Path(f"{number}.json").write_text(json.dumps(inputs))
    Path(f"{number}.mlir").write_text(module(*description))

    for level in ["-O0", "-O1"]:
        command = ["graft", "run", f"{number}.mlir", "--inputs", f"{number}.json", level]
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, timeout=120).stdout
        outputs = [output["data"] for output in json.loads(printed)["output"]]
        for order in [0, 1]:
            gradients = outputs[4 + order * len(x) :][: len(x)]
            got = sum(a * b for pair in zip(gradients, v, strict=True) for a, b in zip(*pair, strict=True))
            want = (outputs[2 * order][0] - outputs[2 * order + 1][0]) / (2 * STEP)
            assert math.isclose(got, want, rel_tol=1e-6, abs_tol=1e-7), (
                f"{body}\n{level}, order {order + 1}: {got} != {want}"
            )


with ThreadPoolExecutor(2) as pool:
    print(len(list(pool.map(lambda item: check(*item), enumerate(list(all_cases()))))), "cases agree")
