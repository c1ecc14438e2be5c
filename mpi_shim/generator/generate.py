"""Generates one ABI's mpi.h and entry points from the API table."""

import argparse
from pathlib import Path

from abi import Abi
from entry_points import render_entry_points
from exports import render_exports, render_object_lists
from header import render_header
from table import Table


def write_if_changed(path: Path, text: str) -> None:
    """Leaves an unchanged file's time alone, so that nothing is rebuilt for it."""
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--api", type=Path, required=True, help="the folder of the table")
    parser.add_argument("--abi", type=Path, required=True, help="the folder of the ABI")
    parser.add_argument("--header", type=Path, required=True, help="where to write mpi.h")
    parser.add_argument("--sources", type=Path, required=True, help="where to write the C++")
    options = parser.parse_args()

    table = Table(options.api)
    abi = Abi(options.abi)
    write_if_changed(options.header, render_header(table, abi))
    write_if_changed(options.sources / "exports.cpp", render_exports(table, abi))
    if abi.objects:
        write_if_changed(options.header.with_name("objects.hpp"), render_object_lists(abi))
    for topic in table.topics:
        write_if_changed(options.sources / f"{topic.name}.cpp", render_entry_points(topic, abi))


if __name__ == "__main__":
    main()
