"""Holds the named C and C++ files to the order of folders in docs/architecture.md."""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

RUNTIME = {"base", "transports", "runtime"}
# What each folder of the product may include besides itself.
BENEATH: dict[str, set[str]] = {
    "base": set(),
    "transports": {"base"},
    "runtime": {"base", "transports"},
    "actors": RUNTIME,
    "mpi_shim": RUNTIME,
    "tools": RUNTIME,
}
FOLDERS = {*BENEATH, "tests", "bench", "examples"}
# The one folder that may know each of these.
KEEPERS = {"caf": "actors", "missive": "actors", "mpi.h": "mpi_shim", "cuda.h": "transports"}
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)', re.MULTILINE)


def faults(includes: dict[str, list[str]]) -> Iterator[str]:
    for name, headers in includes.items():
        folder = name.split("/")[0]
        for header in headers if folder in BENEATH else ():
            top = header.split("/")[0]
            if top in FOLDERS - BENEATH[folder] - {folder} or KEEPERS.get(top, folder) != folder:
                yield f"{name}: {folder}/ may not include {header}"
    try:
        graphlib.TopologicalSorter(includes).prepare()
    except graphlib.CycleError as cycle:
        yield f"these include each other: {', '.join(cycle.args[1])}"


def main() -> int:
    found = list(faults({name: INCLUDE.findall(Path(name).read_text()) for name in sys.argv[1:]}))
    for fault in found:
        print(fault)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
