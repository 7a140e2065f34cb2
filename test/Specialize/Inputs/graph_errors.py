"""Compiles small faulty Graft graphs, and checks the text of each message. `#` stands for a line and a column."""

import json
import re
import subprocess
import sys
from pathlib import Path

FOLDER = Path(sys.argv[1])
INPUTS = {"x": "f32[2]", "n": "int", "c": "bool"}


def node(name, op, *inputs):
    """`op` may be a pair, with the attributes."""
    op, attrs = op if isinstance(op, tuple) else (op, {})
    return {"name": name, "op": op, "inputs": list(inputs), "attrs": attrs}


def function(inputs, *nodes, output=None):
    """Each node is (op, inputs...), and is named t1, t2 and so on. The last is the output."""
    listed = [node(f"t{i}", *parts) for i, parts in enumerate(nodes, 1)]
    return {"inputs": list(inputs), "nodes": listed, "output": output or f"t{len(nodes)}"}


def check(expected, *nodes, functions=None, output=None, **sections):
    main = function([{"name": name, "type": kind} for name, kind in INPUTS.items()], *nodes, output=output)
    graph = {"graft": 1, "functions": {**(functions or {}), "main": main}, **sections}
    (FOLDER / "g.json").write_text(json.dumps(graph, indent=1))
    command = ["graft", "compile", "g.json", "-o", "m.o"]
    done = subprocess.run(command, cwd=FOLDER, capture_output=True, text=True, timeout=60)
    message = re.sub(r"^.*\.json:\d+:\d+", "#", done.stderr, flags=re.MULTILINE)
    assert done.returncode == 1 and message.startswith(expected), f"expected\n{expected}\nbut got\n{message}"


def error(node, text):
    return f"#: error: node {node}: {text}\n"


def recursion(*step):
    """`f(a)` stops or goes on at run time, by `on(a, c)`, whose nodes are `step`."""
    return {
        "stop": function("ac", output="c"),
        "on": function("ac", *step),
        "f": function("ac", ("Switch", "c", "on", "stop"), ("t1", "a", "c")),
    }


FOLDER.mkdir(exist_ok=True)
ADD = {"add": [{"types": ["Number", "Number"], "function": "ScalarAdd"}, {"types": ["Tensor"], "function": "Neg"}]}
check(
    error("'t1' (add)", "no overload of 'add' takes (f32[2], (int, None))")
    + "#: note: a candidate takes (Number, Number)\n#: note: a candidate takes (Tensor)\n",
    ("add", "x", ["n", None]),
    overloads=ADD,
)
check(
    error("'t1' (a)", "the overloads of 'a' lead back to it, and never to a function"),
    ("a",),
    overloads={"a": [{"types": [], "function": "a"}]},
)
check(
    error("'t1' (HyperMap)", "the sequences at [1, 0] must have one length, but got 1 and 2"),
    ("HyperMap", "Add", ["x", [["x"]]], ["x", [["x", "x"]]]),
)
check(
    error("'t1' (Map)", "the sequences must have one kind, but got a tuple and a list"),
    ("Map", "Add", [1], {"list": [1]}),
)
check(error("'t1' (Map)", "takes only tuples and lists, but got f32[2]"), ("Map", "Neg", "x"))
check(
    error("'t1' (Neg)", "expected a tensor, but got string")
    + "#: note: node 't1' (inner): in this call of 'inner' with (string)\n"
    + "#: note: node 't1' (outer): in this call of 'outer' with (string)\n",
    ("outer", {"string": "s"}),
    functions={"inner": function("a", ("Neg", "a")), "outer": function("a", ("inner", "a"))},
)
check(error("'t1' (Sqare)", "nothing is named 'Sqare' here; did you mean 'Square'?"), ("Sqare", "x"))
check(error("'t1' (Switch)", "takes 3 inputs, but got 1"), ("Switch", "c"))
check(error("'t1' (x)", "cannot call a value of type f32[2]"), ("x",))
check(error("'t1' (Partial)", "the first input must be something to call, but got int"), ("Partial", 1))
check(
    error("'t1' (Switch)", "the condition must be a Bool or a bool tensor of one element, but got int"),
    ("Switch", "n", 1, 2),
)
check(
    error("'t1' (Switch)", "a choice at run time must give one type, but its branches give float and f32[2]"),
    ("Switch", "c", "x", 1.0),
)
check(error("'t1' (SwitchLayer)", "needs a tuple or a list to pick from, but got ()"), ("SwitchLayer", "n", []))
check(
    error("'t1' (TupleGetItem)", "the index must be a constant Int, but got int that is known only at run time"),
    ("TupleGetItem", [1], "n"),
)
check(error("'t1' (TupleGetItem)", "the index must be in [-1, 1) for this tuple, but got 1"), ("TupleGetItem", [1], 1))
check(
    error("'t1' (ReduceSum)", "expected a constant Int, but this one is known only at run time"),
    ("ReduceSum", "x", "n"),
)
check(error("'t1' (Assign)", "expected a parameter to assign, but got f32[2]"), ("Assign", "x", "x"))
check(error("'t1' (f)", "'f' takes 1 input, but got 0"), ("f",), functions={"f": function("a", output="a")})
check(
    error("'t1' (f)", "the types of the arguments of 'f' grow without bound"),
    ("f", "x", "c"),
    functions=recursion(("f", ["a"], "c")),
)
check(
    error("'t1' (f)", "a value may have at most 262144 parts, nested 500 deep"),
    ("f", "x", "c"),
    functions=recursion(("f", ["a", "a"], "c")),
)
check("#: error: the recursion of 'f' never ends", ("f",), functions={"f": function("", ("f",))})
check("#: error: the entry 'main' cannot return a function, but returns (f32[2], function)", output=["x", "Neg"])
check("#: error: the parameter 'w' has no value; give a f32[2] in --params", output="w", parameters={"w": "f32[2]"})
check("#: error: this graft reads version 1 of the graph format, but got 2", output="x", graft=2)
check("#: error: the key 'entrys' has no meaning in a graph; did you mean 'entries'?", output="x", entrys=[])
check("#: error: an entry must name a function, but got 'f'", output="x", entries=["f"])
check(
    "#: error: the input 'a' needs a type, because 'f' is an entry",
    output="x",
    entries=["f"],
    functions={"f": function("a", output="a")},
)
check(
    "#: error: the entry 'create' would be exported as 'm_create', which is not a free C identifier",
    output="x",
    entries=["create"],
    functions={"create": function("", output=1)},
)

BY_LIST, WITH_SENS = (("GradOperation", {flag: True}) for flag in ["get_by_list", "sens_param"])
WEIGHTS = {name: {"type": "f32[2]", "data": 1} for name in "wm"}
check(error("'t1' (GradOperation)", "the first input must be something to call, but got int"), ("GradOperation", "n"))
check(
    error(
        "'t1' (GradOperation)",
        "the second input must be a tuple of parameters, and not of values computed from them, but got (f32[2])",
    ),
    (BY_LIST, "Neg", ["x"]),
)
check(
    error("'t2' (t1)", "a gradient function with 'sens_param' takes the sensitivity last, but got no input"),
    (WITH_SENS, "Neg"),
    ("t1",),
)
check(
    error("'t2' (t1)", "the sensitivity must have the output's type f32[2], but got (f32[2])"),
    (WITH_SENS, "Neg"),
    ("t1", "x", ["x"]),
)
check(
    error("'t1' (ApplyMomentum)", "has no gradient, but one is needed through it"),
    ("GradOperation", "f"),
    ("t1", "x"),
    functions={"f": function("g", ("ApplyMomentum", "w", "m", 0.1, "g", 0.9))},
    parameters=WEIGHTS,
)
check(
    error("'t2' (t1)", "a function cannot take the gradient of itself, since the order would have no bound"),
    ("f", "x", "c"),
    functions=recursion(("GradOperation", "f"), ("t1", "a", "c")) | {"stop": function("ac", ("Sin", "a"))},
)
check(
    "#: error: the parameter 'graft.random' is the random generator, and must have type u64[2]",
    ("Neg", "x"),
    parameters={"graft.random": WEIGHTS["w"]},
)

BACKBONE = Path(__file__).parents[2] / "Autodiff" / "Inputs"
NET = {"graph": str(BACKBONE / "backbone-symbol.json"), "params": str(BACKBONE / "backbone-weights.json")}
IMAGE = {"type": "f32[1,2,6,6]", "data": 0}
for change, message in [
    ({"output": ["flaten0"]}, "the graph has no node 'flaten0' to be an output; did you mean 'flatten0'?"),
    ({"inputs": ["date"]}, "the graph has no variable 'date' to be an input; did you mean 'data'?"),
    ({"inputs": ["data", "data"]}, "'inputs' names 'data' twice"),
    ({"parameters_of": "other"}, "'parameters_of' must name an import"),
    ({"train": "yes"}, "'train' must be true or false"),
]:
    check(f"#: error: {message}", ("net", IMAGE), imports={"net": NET | change})
check(
    "#: error: the parameter 'net.bn1_beta' has type f32[4] in 'params', but is given a value of type f32[2]",
    ("net", IMAGE),
    imports={"net": NET},
    parameters={"net.bn1_beta": WEIGHTS["w"]},
)
check(error("'t1' (net)", "'net' takes only tensors, but got (int)"), ("net", "n"), imports={"net": NET})
check("absent.json: error: ", ("net", IMAGE), imports={"net": {"graph": "absent.json"}})
check(
    error("'fc_weight'", "this weight is missing from the import's 'params'; it must have type f32[5,16]"),
    ("net", IMAGE),
    imports={"net": NET},
)
check(
    error("'data'", "this variable has no value; name it in the import's 'inputs', or put it in its 'params'"),
    ("net",),
    imports={"net": NET | {"inputs": [], "output": "pool1"}},
)
