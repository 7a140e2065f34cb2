"""What the benchmarks of whole networks share: their flags, how they call graft, and how they take times."""

import argparse
import json
import os
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median

import numpy as np

Timer = Callable[[], float]

ROUNDS, SECONDS_A_ROUND = 5, 0.4
# The files that `Twin.save` writes, as graft's arguments.
MODEL = ("model-symbol.json", "--params", "model-0000.params")
INPUTS = ("--inputs", "inputs.npz")


def make_parser(description: str | None, *, peers: bool = False, threads: bool = True) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    if peers:
        parser.add_argument("--graft", type=os.path.abspath, help="the compiler; without it only the peers are timed")
    else:
        parser.add_argument("--graft", type=os.path.abspath, default="build/bin/graft", help="the compiler")
    if threads:
        parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--work", type=Path, default=Path("build/bench"), help="where the models' files are kept")
    return parser


def graft(program: str, folder: Path, *arguments: str) -> str:
    """Runs the compiler in `folder`, and gives what it prints."""
    return subprocess.run([program, *arguments], cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout


def bench(program: str, folder: Path, repeat: int, *arguments: str) -> dict[str, float]:
    return json.loads(graft(program, folder, "bench", *arguments, f"--repeat={repeat}", "--json"))


def shape_flags(inputs: Mapping[str, np.ndarray]) -> list[str]:
    return [f"--shape={name}={','.join(map(str, value.shape))}" for name, value in inputs.items()]


def type_flags(inputs: Mapping[str, np.ndarray]) -> list[str]:
    return [f"--type={name}=i32" for name, value in inputs.items() if value.dtype == np.int32]


def link(program: str, folder: Path) -> None:
    """Makes `net.so` of `net.o` and the compiler's own runtime."""
    runtime = Path(program).parents[1] / "lib" / "libgraft_rt.a"
    subprocess.run(["cc", "-shared", "net.o", runtime, "-lm", "-pthread", "-o", "net.so"], cwd=folder, check=True)


def milliseconds(call: Callable[[], object]) -> float:
    """The median time of a peer's call, over one round."""
    times: list[float] = []
    end = time.perf_counter() + SECONDS_A_ROUND
    while len(times) < 5 or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    time.sleep(0.2)  # Lets this peer's workers stop spinning before the next is timed.
    return median(times) * 1e3


def graft_timer(program: str, folder: Path, estimate_ms: float, *arguments: str) -> Timer:
    """Like `milliseconds`, for `graft bench`. The estimate of one call's time says how many fill a round."""
    repeat = max(5, round(SECONDS_A_ROUND * 1e3 / estimate_ms))
    return lambda: bench(program, folder, repeat, *arguments)["median_ms"]


def best_times(timers: Mapping[str, Timer]) -> dict[str, float]:
    """Each timer's least time over rounds that take turns, so that all meet the same noise."""
    rounds = [{name: timer() for name, timer in timers.items()} for _ in range(ROUNDS)]
    return {name: min(times[name] for times in rounds) for name in timers}


def best_of_two(program: str, folder: Path, *, baseline: list[str], other: list[str]) -> tuple[float, float]:
    """The times of `graft bench` with each list of arguments."""
    estimate = bench(program, folder, 3, *baseline)["median_ms"]
    sides = {"baseline": baseline, "other": other}
    times = best_times({side: graft_timer(program, folder, estimate, *words) for side, words in sides.items()})
    return times["baseline"], times["other"]


def speedup(times: Mapping[str, float]) -> float:
    """The faster peer's time over graft's."""
    return min(ms for engine, ms in times.items() if engine != "graft") / times["graft"]


def print_times(name: str, times: Mapping[str, float]) -> None:
    line = f"{name:16}" + "".join(f"{engine} {ms:<9.4g}" for engine, ms in times.items()) + "ms"
    print(line + (f"  {speedup(times):.2f}x the faster peer" if "graft" in times else ""), flush=True)
