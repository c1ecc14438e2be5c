"""Writes mpi.h, which is valid from C89 to C++20."""

from pathlib import Path

from table import Table, read_toml

OPENING = """\
/* Missive's MPI interface. Generated: do not edit. */
#ifndef MPI_INCLUDED
#define MPI_INCLUDED

#define MISSIVE_MPI 1

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
"""

CLOSING = """
#ifdef __cplusplus
}
#endif

#endif
"""


def constant(c_type: str, name: str, value: int | str) -> str:
    text = hex(value) if isinstance(value, int) and value > 0xFFFF else str(value)
    # Plain integers have no cast, so that `#if` can test them.
    if c_type != "int":
        text = f"(({c_type}){text})"
    elif text.startswith("-"):
        text = f"({text})"
    return f"#define {name} {text}"


def render_header(table: Table, abi: Path) -> str:
    _, types = (abi / "types.h").read_text(encoding="utf-8").split("\n\n", 1)
    lines = [OPENING, types]
    lines += [
        f"typedef {text.replace('(', f' {name}(', 1)};"
        if "(" in text
        else f"typedef {text} {name};"
        for name, text in table.callbacks.items()
    ]
    for c_type, values in read_toml(abi / "constants.toml").items():
        lines += ["", *(constant(c_type, name, value) for name, value in values.items())]
    for prefix in ("", "P"):
        for topic in table.topics:
            lines += ["", f"/* {topic.name.replace('_', ' ').capitalize()} */"]
            lines += [f"{function.prototype(prefix)};" for function in topic.functions]
    return "\n".join([*lines, CLOSING])
