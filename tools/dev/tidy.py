"""Runs clang-tidy, except on sources that have passed with the same contents, headers, flags and checks.

Usage: tidy.py BUILD_FOLDER SOURCE...
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

PROGRAM = "clang-tidy-22"
ROOT = Path(__file__).resolve().parents[2]
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "graft" / "tidy"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else ""


def describe_sources(build: Path) -> dict[Path, set[str]]:
    """All that decides the findings for each source that has been built."""
    read = {}
    for record in output_of("ninja", "-C", build, "-t", "deps").strip().split("\n\n"):
        heading, *files = record.splitlines() or [""]
        read[heading.partition(": #deps")[0]] = [build / file.strip() for file in files]
    facts: dict[Path, set[str]] = defaultdict(set)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source, words = Path(entry["file"]).resolve(), shlex.split(entry["command"])
        if included := read.get(words[words.index("-o") + 1]):
            checks = [file for folder in source.parents for file in folder.glob(".clang-tidy")]
            facts[source] |= {entry["command"].replace(str(ROOT), ""), *map(digest, [source, *included, *checks])}
    return dict(facts)


def main() -> int:
    build, *sources = (Path(argument).resolve() for argument in sys.argv[1:])
    plugin = build / "tools" / "libGraftTidyScope.so"
    facts = describe_sources(build)
    version = output_of(PROGRAM, "--version") + digest(ROOT / "tools" / "dev" / "TidyScope.cpp")
    PASSED.mkdir(parents=True, exist_ok=True)

    def passes(source: Path) -> bool:
        mark = PASSED / hashlib.sha256("\n".join([version, *sorted(facts.get(source, []))]).encode()).hexdigest()
        if source in facts and mark.exists():
            return True
        done = subprocess.run(
            [PROGRAM, f"--load={plugin}", "-p", build, "--quiet", source], capture_output=True, text=True
        )
        if done.returncode != 0:
            print(done.stdout, done.stderr, sep="", end="", flush=True)
        elif source in facts:
            mark.touch()
        return done.returncode == 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return int(not all(list(pool.map(passes, sources))))


if __name__ == "__main__":
    sys.exit(main())
