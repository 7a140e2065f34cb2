"""Checks that each library includes only those before it, and that the dialects and the runtime stay below them all."""

import re
import sys
from pathlib import Path

root = Path(sys.argv[1])
order = re.findall(r"add_subdirectory\((.*)\)", (root / "lib/CMakeLists.txt").read_text())
order.insert(order.index("Support") + 1, "dialects")
dialects = tuple(f"{folder.name}/" for folder in root.glob("dialects/*/"))


def level(path):
    """-1 for the runtime, and for what is not graft's."""
    path = re.sub(r"^(lib|include/graft|graft)/", "", path)
    path = f"dialects/{path}" if path.startswith(dialects) else path
    return next((number for number, name in enumerate(order) if path.startswith(f"{name}/")), -1)


files = [file for top in ["dialects", "include", "lib", "runtime"] for file in (root / top).rglob("*.[ch]*")]
assert len(files) > 300
upward = [
    f"{file} includes {header}"
    for file in files
    for header in re.findall(r'^#include (?:"|<(?=graft/))(.*)[">]', file.read_text(), re.MULTILINE)
    if level(header) > level(str(file.relative_to(root)))
]
assert not upward, "\n".join(upward)
