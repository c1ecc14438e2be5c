"""Writes what an ABI exports besides the table's functions."""

from itertools import groupby

from abi import Abi
from table import Table, TableError

OPENING = "// Generated from the ABI's folder: do not edit."


def render_exports(table: Table, abi: Abi) -> str:
    """Nothing here may refer to the objects: it could miss the copies in a program."""
    served = {function.symbol for topic in table.topics for function in topic.functions}
    lines = [OPENING, '#include "mpi_shim/abi/unserved.hpp"']
    lines += ["#pragma GCC visibility push(default)", 'extern "C" {']
    lines += [f"alignas(64) char {made.symbol}[{made.size}];" for made in abi.objects]
    for name in abi.unserved:
        if name not in served:
            lines.append(f'int P{name}() {{ return missive::mpi::refuse_extension("{name}"); }}')
            lines.append(f'[[gnu::weak, gnu::alias("P{name}")]] int {name}();')
            # Lets `missive doctor` tell it from a function that works.
            lines.append(f'[[gnu::alias("P{name}")]] int missive_unserved_{name}();')
    return "\n".join([*lines, "}\n"])


def render_object_lists(abi: Abi) -> str:
    """For each type of handle, its objects in the order of their numbers in Fortran."""
    lines = [OPENING, "#pragma once", "#include <mpi.h>", "#include <span>"]
    lines.append("namespace missive::mpi::abi {")
    span = "std::span<const void* const>"
    lists = []
    for c_type, group in groupby(abi.objects, lambda made: made.c_type):
        objects = list(group)
        if [made.number for made in objects] != list(range(len(objects))):
            raise TableError(f"the objects of {c_type} must be numbered in order from 0")
        lists.append(name := f"objects_of_{c_type}")
        symbols = ", ".join(made.symbol for made in objects)
        lines.append(f"inline constexpr const void* {name}[] = {{{symbols}}};")
        lines.append(f"constexpr {span} objects_by_number({c_type}) noexcept {{ return {name}; }}")
    lines.append(f"inline constexpr {span} objects_of_all_kinds[] = {{{', '.join(lists)}}};")
    return "\n".join([*lines, "}\n"])
