"""Writes mpi.h, which is valid from C89 to C++20."""

from itertools import groupby

from abi import Abi, Constant
from table import Table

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


def definition(constant: Constant) -> str:
    c_type, value = constant.c_type, constant.c
    text = hex(value) if isinstance(value, int) and value > 0xFFFF else str(value)
    # Plain integers have no cast, so that `#if` can test them.
    if c_type != "int":
        text = f"(({c_type}){text})"
    elif text.startswith("-"):
        text = f"({text})"
    return f"#define {constant.name} {text}"


def render_header(table: Table, abi: Abi) -> str:
    lines = [OPENING, abi.types]
    lines += [f"extern char {made.symbol}[{made.size}];" for made in abi.objects]
    lines += [
        f"typedef {text.replace('(', f' {name}(', 1)};"
        if "(" in text
        else f"typedef {text} {name};"
        for name, text in table.callbacks.items()
    ]
    for _, constants in groupby(abi.constants, lambda constant: constant.c_type):
        lines += ["", *map(definition, constants)]
    for prefix in ("", "P"):
        for topic in table.topics:
            lines += ["", f"/* {topic.name.replace('_', ' ').capitalize()} */"]
            lines += [f"{function.prototype(prefix)};" for function in topic.functions]
    return "\n".join([*lines, CLOSING])
