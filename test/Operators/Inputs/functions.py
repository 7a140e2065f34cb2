"""Builds small Graft graphs."""

from symbols import run, tensor


def node(name, op, *inputs, **attrs):
    return {"name": name, "op": op, "inputs": list(inputs), "attrs": attrs}


def function(inputs, *nodes, output=None):
    return {"inputs": inputs.split(), "nodes": list(nodes), "output": nodes[-1]["name"] if output is None else output}


def program(inputs, *nodes, output=None, parameters=None, **functions):
    """A graph whose `main` takes `inputs`, and those."""
    main = function("", *nodes, output=output)
    main["inputs"] = [{"name": name, "type": value["type"]} for name, value in inputs.items()]
    return {"graft": 1, "parameters": parameters or {}, "functions": functions | {"main": main}}, inputs


def single(op, *arguments, **attrs):
    """One operator. Tensors among `arguments` become inputs; a string is a tensor of ones of that type."""
    arguments = [tensor(each) if isinstance(each, str) else each for each in arguments]
    inputs = {f"x{i}": each for i, each in enumerate(arguments) if isinstance(each, dict) and "type" in each}
    return program(
        inputs, node("y", op, *(f"x{i}" if f"x{i}" in inputs else x for i, x in enumerate(arguments)), **attrs)
    )


def apply(op, *arguments, **attrs):
    return run(*single(op, *arguments, **attrs))
