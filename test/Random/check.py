"""Runs a program with and without optimisation, and compares the results."""

import json
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import tensor_files
from program import Program
from tensor_files import Tensor
from values import Value

# The flags of the optimised runs. Their results must agree to the bit.
OPTIMISED = {
    "first": ["--threads", "1", "--guard", "end"],
    "second": ["--threads", "2", "--guard", "unaligned"],
}
REFERENCE = ["-O0", "--threads", "1", "--guard", "start"]
# Above the generator's deepest recursion. The default would reserve up to 1 GiB of frames.
MAX_DEPTH = 64
TIMEOUT_SECONDS = 600


@dataclass
class Failure(Exception):
    kind: str  # Shrinking keeps to one kind, so that it does not wander to another fault.
    detail: str

    def __str__(self) -> str:
        return f"{self.kind}: {self.detail}"


def graph_text(program: Program) -> str:
    """With a line for each node, so that messages point to one."""
    return json.dumps(program.graph()).replace('{"name"', '\n  {"name"').replace(' "output"', '\n "output"') + "\n"


def outputs(program: Program, results: dict[str, Tensor]) -> dict[str, Tensor]:
    """The outputs and assigned parameters, under their names in the program."""
    names = {f"output.{index}": name for index, name in enumerate(program.main.output)}
    return {names.get(key, key): tensor for key, tensor in results.items()}


def compare(value: Value, got: Tensor, want: Tensor) -> None:
    for tensor in (got, want):
        if (tensor.dtype, tensor.shape) != (value.dtype, value.shape):
            raise Failure("wrong type", f"{value.name} is {tensor.dtype}{list(tensor.shape)}, not {value.type}")
    # Either run may be off by the error. A NaN fails even where both have it, since no program should make one.
    tolerance = 2 * value.range.error
    if got.data == want.data and sum(got.elements()) * 0 == 0:
        return
    for index, (a, b) in enumerate(zip(got.elements(), want.elements(), strict=True)):
        if not abs(a - b) <= tolerance:
            detail = f"{value.name}[{index}] is {a}, but {b} at -O0 (tolerance {tolerance:.2g})"
            raise Failure("wrong result", detail)


def check_slopes(value: Value, tensor: Tensor) -> None:
    """A kink within a step spoils the difference on its side, so either side may confirm the gradient."""
    slope, ahead, behind = tensor.elements()
    tolerance = 2 * value.range.error
    if not any(abs(slope - difference) <= tolerance for difference in (ahead, behind, (ahead + behind) / 2)):
        detail = f"{value.name} has {slope}, but differences of {ahead} and {behind} (tolerance {tolerance:.2g})"
        raise Failure("wrong gradient", detail)


@dataclass
class Checker:
    graft: str
    extra: list[str]  # For the optimised runs.

    def commands(self, program: Program) -> dict[str, list[str]]:
        common = [self.graft, "run", "graph.json", "--inputs", "inputs.safetensors", "--params", "params.safetensors"]
        common += ["--max-depth", str(MAX_DEPTH)]
        sizes = program.dimensions()
        if not any("ascend" in flag for flag in self.extra):
            sizes = {name: program.bounds[name] for name in sizes if name in program.bounds}
        dimensions = [flag for name, size in sizes.items() for flag in ("--dim", f"{name}={size}")]
        runs = {"reference": REFERENCE} | {name: flags + dimensions + self.extra for name, flags in OPTIMISED.items()}
        return {name: [*common, *flags, "-o", f"{name}.safetensors"] for name, flags in runs.items()}

    def write(self, program: Program, folder: Path) -> None:
        (folder / "graph.json").write_text(graph_text(program))
        for file, parameters in (("inputs", False), ("params", True)):
            tensors = {
                x.name: Tensor.of(x.dtype.replace("int", "i64"), x.shape, program.leaves[x.name].elements(x))
                for x in program.tensors(parameters)
            }
            tensor_files.write(folder / f"{file}.safetensors", tensors)
        lines = ['cd "$(dirname "$0")"', *map(shlex.join, self.commands(program).values())]
        (folder / "reproduce.sh").write_text("\n".join(lines) + "\n")

    def run(self, program: Program, name: str, folder: Path) -> dict[str, Tensor]:
        command = self.commands(program)[name]
        try:
            done = subprocess.run(
                command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=TIMEOUT_SECONDS
            )
        except subprocess.TimeoutExpired:
            raise Failure("timeout", f"the {name} run took over {TIMEOUT_SECONDS} s") from None
        if done.returncode != 0:
            lines = [line for line in done.stderr.splitlines() if ": note: " not in line]
            raise Failure(f"status {done.returncode} of the {name} run", " ".join(" ".join(lines).split())[:300])
        return outputs(program, tensor_files.read(folder / f"{name}.safetensors"))

    def check(self, program: Program, folder: Path) -> None:
        self.write(program, folder)
        want, first = self.run(program, "reference", folder), self.run(program, "first", folder)
        if want.keys() != first.keys() or not want.keys() >= set(program.main.output):
            raise Failure("wrong outputs", f"{sorted(first)}, but {sorted(want)} at -O0")
        for name, tensor in first.items():
            if name in program.probes:
                check_slopes(program.values[name], want[name])
                check_slopes(program.values[name], tensor)
            else:
                compare(program.values[name], tensor, want[name])
        second = self.run(program, "second", folder)
        for name, tensor in first.items():
            if second.get(name) != tensor:
                raise Failure("unrepeatable", f"{name} differs between the two optimised runs")

    def failure(self, program: Program, folder: Path) -> Failure | None:
        """Why the program fails, or None where it passes. Its files are left in the folder."""
        try:
            self.check(program, folder)
        except Failure as failure:
            return failure
        return None
