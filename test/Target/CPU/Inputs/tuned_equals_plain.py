"""Compares the tuned kernels with -O0, at sizes that have tails, several blocks and several tasks.

All values are small integers, so every order of summation gives the same bits.
"""

import json
import math
import random
import subprocess
from pathlib import Path

nodes, heads, inputs, weights = [], [], {}, {}


def op(name, *operands, **attrs):
    edges = [[operand, 0, 0] for operand in operands]
    nodes.append({"op": name, "name": f"n{len(nodes)}", "attrs": attrs, "inputs": edges})
    return len(nodes) - 1


def tensor(home, *shape, element="f32"):
    data = random.choices(range(-3, 4), k=math.prod(shape))
    home[f"n{len(nodes)}"] = {"type": f"{element}{list(shape)}", "data": data}
    return op("null")


def conv(shape, features, kernel, groups=1, **attrs):
    operands = tensor(inputs, *shape), tensor(weights, features, shape[1] // groups, *kernel), tensor(weights, features)
    return op("Convolution", *operands, kernel=kernel, num_filter=features, num_group=groups, **attrs)


def dense(rows, depth, columns, element="f32"):
    operands = tensor(inputs, rows, depth, element=element), tensor(weights, columns, depth, element=element)
    return op("FullyConnected", *operands, num_hidden=columns, no_bias=True)


def graft(*arguments):
    return subprocess.run(["graft", *arguments], check=True, stdout=subprocess.PIPE).stdout


def named():
    """Flags that give each axis of each input a name of its own."""
    ranks = {name: value["type"].count(",") + 1 for name, value in inputs.items()}
    return [f"--shape={name}=" + ",".join(f"{name}_{axis}" for axis in range(rank)) for name, rank in ranks.items()]


random.seed(0)
features = op("Activation", conv([2, 3, 23, 19], 21, [5, 3], stride=[2, 1], pad=[2, 0]), act_type="relu")
flipped = op("transpose", features, axes=[0, 1, 3, 2])
heads += [
    op("Pooling", features, kernel=[3, 3], stride=[2, 2], pad=[1, 1], pooling_convention="full"),
    op("Pooling", features, global_pool=True, pool_type="sum"),
    op("Pooling", tensor(inputs, 3, 2, 11, 13), global_pool=True),
    op("Pooling", tensor(inputs, 1, 2, 5, 70), kernel=[2, 3], pad=[1, 1], pool_type="sum"),
    op("Concat", op("Flatten", features), op("_mul_scalar", op("Flatten", flipped), scalar=2)),
    conv([1, 96, 5, 5], 83, [3, 3], pad=[1, 1]),
    conv([1, 12, 40], 18, [3], groups=3, dilate=[2]),
    conv([1, 37, 9, 8], 37, [3, 3], groups=37, pad=[1, 1], stride=[1, 2]),
    conv([1, 5, 3, 4, 5], 7, [1, 1, 1], pad=[0, 1, 0]),
    dense(1, 301, 270),
    dense(80, 1030, 67),
    dense(13, 9, 11, element="f64"),
    op("batch_dot", tensor(inputs, 3, 17, 7), tensor(inputs, 3, 20, 7), transpose_b=True),
    op("Embedding", tensor(inputs, 3, 5), tensor(weights, 3, 19), input_dim=3, output_dim=19),
    op("Embedding", tensor(inputs, 29), tensor(weights, 3, 1), input_dim=3, output_dim=1),
]
Path("g.json").write_text(json.dumps({"nodes": nodes, "heads": [[head, 0, 0] for head in heads]}))
Path("i.json").write_text(json.dumps(inputs))
Path("p.json").write_text(json.dumps(weights))

model = ["g.json", "--params", "p.json"]
expected = json.loads(graft("run", *model, "--inputs", "i.json", "-O0"))["output"]
assert all(len(set(output["data"])) > 1 or output["type"] == "f32[3,2,1,1]" for output in expected)


def check(label, *arguments):
    for index, output in enumerate(json.loads(graft("run", *arguments, "--inputs", "i.json"))["output"]):
        assert output == expected[index], f"{label}: output {index} differs"


check("one thread", *model, "--threads", "1")
check("three threads", *model, "--threads", "3")
check("named dimensions", *model, "--threads", "3", *named())

# With every tensor an input, gradients multiply by matrices that are packed at run time.
heads += [conv([3, 2, 50, 60], 5, [3, 2], pad=[1, 0]), conv([2, 6, 9, 11], 20, [3, 3], groups=2, stride=[2, 3])]
Path("all.json").write_text(json.dumps(inputs | weights))
Path("more.json").write_text(json.dumps({"nodes": nodes, "heads": [[head, 0, 0] for head in heads]}))
gradient = ["run", "more.json", "--inputs", "all.json", "--grad", ",".join(inputs | weights)]
plain = json.loads(graft(*gradient, "-O0"))
assert json.loads(graft(*gradient, "--threads", "3")) == plain
assert json.loads(graft(*gradient, "--recompute")) == plain
assert json.loads(graft(*gradient, *named())) == plain

# Kernels that were tiled for other processors run here too, since LLVM splits and joins vectors as it must.
flags = []
for name, value in json.loads(Path("i.json").read_text()).items():
    element, sizes = value["type"].rstrip("]").split("[")
    flags += ["--shape", f"{name}={sizes}", "--type", f"{name}={element}"]
native = subprocess.run(["cc", "-dumpmachine"], check=True, capture_output=True, text=True).stdout.strip()
for triple, cpu in [("x86_64-linux", "x86-64"), ("x86_64-linux", "x86-64-v4"), ("aarch64-linux", "generic")]:
    graft("compile", *model, *flags, "--triple", triple, "--cpu", cpu, "--emit=kernels", "-o", "k.mlir")
    check(cpu, "k.mlir", "--triple", native, "--cpu", "native")
