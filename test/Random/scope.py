"""The function that is being generated: draws operands, and adds nodes that are well conditioned."""

import itertools
import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from program import Function, Json, Leaf, Node, Program, names_in
from values import EPSILON, LIMITS, Named, Range, Shape, Unsuitable, Value, constant, declarable, fixed, require

T = TypeVar("T")
Step = Callable[["Scope"], Value | list[Value]]

MOST_ELEMENTS = 150_000
MOST_RANK = 5
# A GPU's scatter takes its indices times its threads, which is minutes on the stand-in beyond this.
MOST_INDICES = 8000
LARGEST_FLOAT = 2**15
# A value is dropped if its error may exceed so many epsilons, or this share, of its range.
MOST_EPSILONS = 4000
MOST_ERROR = 0.05


@dataclass
class Context:
    """What the functions of one program share."""

    seed: int
    draw: random.Random
    steps: dict[Step, float]
    dtype: str
    large: bool
    channels_last: bool
    program: Program = field(default_factory=Program)
    # For each assigned parameter, all that it may have held so far. Its value's range is the limit to that.
    state: dict[str, Range] = field(default_factory=dict)
    counter: itertools.count = field(default_factory=itertools.count)


def as_json(operand: Json) -> Json:
    if isinstance(operand, Value):
        return operand.name
    return [as_json(part) for part in operand] if isinstance(operand, list | tuple) else operand


@dataclass
class Scope:
    context: Context
    pool: list[Value] = field(default_factory=list)  # What steps may take as operands, the newest last.
    nodes: list[Node] = field(default_factory=list)
    depth: int = 0
    repeats: int = 1  # How often a call of `main` may run this.
    differentiated: bool = False
    probed: bool = False  # Whether finite differences will be taken. All floats are then f64, and on no grid.

    @property
    def draw(self) -> random.Random:
        return self.context.draw

    def chance(self, probability: float) -> bool:
        return self.draw.random() < probability

    def one_of(self, *options: T) -> T:
        return self.draw.choice(options)

    def new_name(self, kind: str) -> str:
        return f"{kind}{self.context.seed}_{next(self.context.counter)}"

    def size(self) -> int:
        if self.context.large and self.chance(0.05):
            return self.one_of(256, 512, 1024, 4096, round(2 ** self.draw.uniform(8, 16)))
        if self.context.large and self.chance(0.6):
            return self.one_of(16, 24, 31, 32, 33, 48, 64, 65, 96, 100, 128, self.draw.randint(10, 200))
        return 0 if self.chance(0.01) else self.one_of(1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 9, 12, 16, 17)

    def resized(self, size: int, *sources: int) -> int:
        """A size that was computed from others, and so is named if one of them is."""
        return int(size) if fixed(*sources) else Named(size, self.new_name("?"))

    def axis(self, x: Value) -> int:
        require(x.rank)
        return self.draw.randrange(x.rank)

    def value(self, dtype: str, shape: Sequence[int], elements: Range, kind: str = "v") -> Value:
        value = Value(self.new_name(kind), dtype, tuple(shape), elements)
        require(value.rank <= MOST_RANK and math.prod(size or 1 for size in shape) <= MOST_ELEMENTS)
        if value.floating:
            require(elements.bound <= LARGEST_FLOAT)
            require(elements.error <= min(MOST_EPSILONS * elements.coarsest, MOST_ERROR) * elements.bound)
        self.context.program.values[value.name] = value
        return value

    def leaf(self, dtype: str, shape: Sequence[int], elements: Range | None = None, weight: float = 0.35) -> Value:
        """A new input, or with the probability `weight` a constant parameter."""
        require(declarable(tuple(shape)))
        parameter = fixed(*shape) and self.chance(weight)
        value = self.value(dtype, shape, elements or self.data(dtype), "w" if parameter else "x")
        self.context.program.leaves[value.name] = Leaf(parameter, value.range)
        return value

    def data(self, dtype: str, low: float = -2, high: float = 2) -> Range:
        if dtype in LIMITS:
            most = self.one_of(3, 9, 100)
            return Range(max(LIMITS[dtype][0], -most), min(LIMITS[dtype][1], most), 1, slope=0)
        return Range(low, high, 0 if self.probed or self.chance(0.15) else high / self.one_of(4, 8, 16))

    def pick(self, suits: Callable[[Value], object] = lambda _: True) -> Value:
        """Mostly the newest value, which makes chains, and otherwise any, which shares values between them."""
        candidates = [value for value in self.pool if suits(value)]
        require(candidates)
        return candidates[-1] if self.chance(0.65) else self.draw.choice(candidates)

    def operand(self, dtype: str, shape: Shape) -> Value:
        """A value of this type: an old one if possible, or else a leaf."""
        wanted = Value("", dtype, shape, constant(0)).type
        candidates = [value for value in self.pool if value.type == wanted]
        if candidates and (self.chance(0.7) or not declarable(shape)):
            return self.draw.choice(candidates)
        return self.leaf(dtype, shape)

    def node(self, op: str, inputs: Sequence[Json], result: Json = None, assigns: bool = False, **attrs: Json) -> Json:
        """Adds a node that gives `result`, which is a value or a list of them. Without one, returns the node's name."""
        result = self.new_name("t") if result is None else result
        self.nodes.append(Node(as_json(result), op, as_json(inputs), attrs, assigns))
        return result

    def emit(
        self, op: str, inputs: Sequence[Json], dtype: str, shape: Sequence[int], elements: Range, /, **attrs: Json
    ) -> Value:
        return self.node(op, inputs, self.value(dtype, shape, elements), **attrs)

    def moved(self, op: str, x: Value, inputs: Sequence[Json], shape: Sequence[int], /, **attrs: Json) -> Value:
        """An operator that only rearranges the elements of its first input."""
        return self.emit(op, [x, *inputs], x.dtype, shape, x.range, **attrs)

    def sizes(self, shape: Sequence[int], source: Value) -> list[Json]:
        """A shape as an operand, whose named sizes are read from `source`."""
        axes = {size.name: axis for axis, size in enumerate(source.shape) if isinstance(size, Named)}
        whole = self.node("Shape", [source])
        return [self.node("TupleGetItem", [whole, axes[n.name]]) if isinstance(n, Named) else n for n in shape]

    def kink(self, *operands: Value) -> None:
        """Declines a function whose slope jumps, if rounding could decide on which side a gradient is taken."""
        require(not self.differentiated or self.probed or all(x.range.exact for x in operands))

    def scaled(self, x: Value, factor: float) -> Value:
        return self.emit("Mul", [x, factor], x.dtype, x.shape, (x.range * constant(factor)).rounded(x.dtype))

    def tamed(self, x: Value, bound: float) -> Value:
        return x if x.range.bound <= bound else self.scaled(x, 2.0 ** math.floor(math.log2(bound / x.range.bound)))

    def grow(self, count: int) -> None:
        """Adds some steps. One that declines leaves only nodes that nothing uses, and those are pruned."""
        steps = self.context.steps
        for _ in range(40 * count):
            try:
                made = self.draw.choices(list(steps), list(steps.values()))[0](self)
            except Unsuitable:
                continue
            self.pool += made if isinstance(made, list) else [made]
            count -= 1
            if count == 0:
                return

    def inner(self, arguments: list[Value], **changes: Json) -> "Scope":
        """The scope of a function that this one calls. It sees this one's values too, as if it were a closure."""
        require(self.depth < 2)
        return replace(self, **{"pool": self.pool + arguments, "nodes": [], "depth": self.depth + 1} | changes)

    def captured(self, inputs: list[Json], output: Json) -> list[str]:
        """The callers' values that this function needs. They become its first inputs, under the same names."""
        program = self.context.program
        used = Function([], self.nodes, as_json(output)).pruned()[1] - set(as_json(inputs))
        used -= {name for node in self.nodes for name in names_in(node.name)}
        used -= {name for name, leaf in program.leaves.items() if leaf.parameter}
        return sorted(used & program.values.keys())

    def define(self, inputs: list[Json], output: Json, name: str | None = None) -> str:
        name = name or self.new_name("f")
        recompute = self.differentiated and self.chance(0.15)
        self.context.program.functions[name] = Function(as_json(inputs), self.nodes, as_json(output), recompute)
        return name

    def closure(self, body: "Scope", inputs: list[Value], output: Json) -> str:
        captured = body.captured(inputs, output)
        name = body.define([*captured, *inputs], output)
        return self.node("Partial", [name, *captured]) if captured else name

    @property
    def assigns(self) -> bool:
        return any(node.assigns for node in self.nodes)


def floating(x: Value) -> bool:
    return x.dtype in EPSILON


def numeric(x: Value) -> bool:
    return x.dtype != "bool"
