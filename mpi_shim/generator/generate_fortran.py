"""Generates one family's Fortran entry points from the API table, and our own declarations."""

import argparse
import re
from pathlib import Path

from abi import Abi
from fortran_bindings import Forms
from fortran_entry_points import render_fortran_entry_points
from fortran_modules import render_fortran_declarations
from generate import write_if_changed
from table import Table, read_toml

SHIM = Path(__file__).resolve().parents[1]
SOURCES = SHIM / "fortran/modules"


def resolve_includes(text: str, generated: dict[str, str]) -> str:
    def included(match: re.Match[str]) -> str:
        name = match[1]
        return generated.get(name) or (SOURCES / name).read_text(encoding="utf-8")

    return re.sub(r"^ *include '(.*)'\n", included, text, flags=re.MULTILINE | re.IGNORECASE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("family", help="the name of a folder in both abi/ and fortran/families/")
    parser.add_argument("--entry-points", type=Path, help="where to write the C++")
    parser.add_argument("--header", type=Path, help="where to write mpif.h")
    parser.add_argument("--modules", type=Path, help="where to write the modules' source")
    options = parser.parse_args()

    forms = Forms(SHIM / "fortran/forms.toml", Table(SHIM / "api"))
    family = read_toml(SHIM / "fortran/families" / options.family / "family.toml")
    abi = Abi(SHIM / "abi" / options.family)
    if options.entry_points:
        write_if_changed(options.entry_points, render_fortran_entry_points(abi, forms, family))
    for target, source in (options.header, "mpif.inc"), (options.modules, "modules.f90"):
        if target:
            parts = render_fortran_declarations(abi, forms, family)
            text = (SOURCES / source).read_text(encoding="utf-8")
            write_if_changed(target, resolve_includes(text, parts))


if __name__ == "__main__":
    main()
