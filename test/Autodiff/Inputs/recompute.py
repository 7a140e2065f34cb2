"""Each way to ask for recomputation shrinks the workspace of a deep gradient, and changes no bit of it."""

import json
import re
import subprocess
from pathlib import Path

BLOCKS, LAYERS = 4, 4
Path("i.json").write_text(json.dumps({"x": {"type": "f32[64,32]", "data": [i % 7 / 7 for i in range(2048)]}}))
Path("p.json").write_text(json.dumps({"w": {"type": "f32[32,32]", "data": [i % 5 / 9 - 0.2 for i in range(1024)]}}))


def symbol(marked):
    nodes = [{"op": "null", "name": name, "inputs": []} for name in "wx"]
    for layer in range(BLOCKS * LAYERS):
        hint = {"__force_mirroring__": str(marked and (layer + 1) % LAYERS != 0)}
        for op, attrs, more in [
            ("FullyConnected", {"num_hidden": 32, "no_bias": True}, [[0, 0]]),
            ("Dropout", {"p": 0.25}, []),
            ("Activation", {"act_type": "tanh"}, []),
        ]:
            inputs = [[len(nodes) - 1, 0], *more]
            nodes.append({"op": op, "name": f"n{len(nodes)}", "attrs": attrs | hint, "inputs": inputs})
    return {"nodes": nodes, "heads": [[len(nodes) - 1, 0]]}


def chain(*steps, **more):
    names = ["x", *(f"t{i}" for i in range(len(steps)))]
    nodes = [{"name": names[i + 1], "op": op, "inputs": [names[i], *rest]} for i, (op, *rest) in enumerate(steps)]
    return {"inputs": ["x"], "nodes": nodes, "output": names[-1], **more}


def graph(flagged):
    nodes = [{"name": "d", "op": "GradOperation", "inputs": ["net"]}, {"name": "dx", "op": "d", "inputs": ["x"]}]
    functions = {
        "layer": chain(["MatMul", "w"], ["Tanh"]),
        "block": chain(*[["layer"]] * LAYERS, flags={"recompute": flagged}),
        "net": chain(*[["block"]] * BLOCKS),
        "main": {"inputs": [{"name": "x", "type": "f32[64,32]"}], "nodes": nodes, "output": "dx"},
    }
    return {"graft": 1, "parameters": {"w": "f32[32,32]"}, "functions": functions}


def measure(description, *flags):
    Path("g.json").write_text(json.dumps(description))
    model = ["g.json", "--params", "p.json", *flags]
    subprocess.run(["graft", "compile", *model, "--shape", "x=64,32", "-o", "m.o"], check=True)
    result = subprocess.run(["graft", "run", *model, "--inputs", "i.json"], check=True, stdout=subprocess.PIPE).stdout
    return int(re.search(r"WORKSPACE_BYTES (\d+)", Path("m.h").read_text())[1]), result


for make, flags in [(symbol, ["--train", "--grad", "w"]), (graph, [])]:
    plain, expected = measure(make(False), *flags)
    for smaller, result in [measure(make(True), *flags), measure(make(False), *flags, "--recompute")]:
        assert smaller < 0.7 * plain, f"{make.__name__}: {smaller} bytes against {plain}"
        assert result == expected
