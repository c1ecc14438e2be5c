"""Writes the C++ that Fortran programs call: convert the arguments, call PMPI, convert back."""

import itertools
import re
from collections.abc import Iterable, Iterator
from string import Template

from abi import Abi
from fortran_bindings import Argument, Binding, Forms
from table import Entry, TableError

OPENING = """\
// Generated from the API table: do not edit.

{includes}

using namespace missive::fortran;

namespace {{

attribute_key to_attribute_key(int keyval) {{
{keys}
  return {{keyval, attribute_type::any}};
}}

}} // namespace

extern "C" {{
"""
ATTRIBUTE_TYPES = {"int": "points_at_int", "size": "points_at_size", "address": "any"}
SENTINELS = {
    "attachable": "to_attachable",
    "choice": "to_buffer",
    "error_codes": "to_error_codes",
    "status": "to_status",
    "weights": "to_weights",
}


def expand_braces(pattern: str) -> list[str]:
    pieces = [piece.split(",") for piece in re.split(r"[{}]", pattern)]
    return ["".join(choice) for choice in itertools.product(*pieces)]


def header_names(symbol: str) -> list[str]:
    """What compilers make of a procedure's name, and of its profiling name."""
    return [
        name
        for lower in (symbol.lower(), f"p{symbol.lower()}")
        for name in (f"{lower}_", f"{lower}__", lower, lower.upper())
    ]


def export(body: str, names: Iterable[str]) -> str:
    """Weak, so that a tool may define any of them and call another."""
    lines = "".join(rf".weak {name}\n.set {name}, {body}\n" for name in names)
    return f'asm("{lines}");\n'


class Writer:
    """Writes the entry points of one binding."""

    def __init__(self, binding: Binding, forms: Forms, family: Entry) -> None:
        self.binding = binding
        self.forms = forms
        self.family = family
        self.address = "MPI_Fint" if binding.is_from_mpi_1 else "MPI_Aint"
        self.by_name = {argument.name: argument for argument in binding.arguments}
        self.procedures = binding.of_form("procedure")
        self.is_f08 = False

    def c_type(self, argument: Argument) -> str:
        """Of what Fortran passes."""
        if argument.form == "procedure":
            return "procedure"
        if argument.form in ("attribute", "extra_state") or argument.base == "MPI_Aint":
            return f"{self.address}*"
        if argument.form == "handle":
            return "MPI_Fint*"
        return f"{argument.base}*"

    def head(self, name: str, descriptor: str = "") -> str:
        binding = self.binding
        parameters = [
            (f"const {descriptor}* " if descriptor and each.is_buffer else f"{self.c_type(each)} ")
            + each.name
            for each in binding.arguments
        ]
        parameters += ["MPI_Fint* ierror"] * binding.has_ierror
        parameters += [f"text_length {length}" for length in self.text_lengths()]
        returns = "void" if binding.is_subroutine else binding.function.returns
        return f"{returns} {name}({', '.join(parameters)})"

    def text_lengths(self) -> list[str]:
        return [f"{each.name}_length" for each in self.binding.arguments if each.has_length]

    def callback(self, argument: Argument) -> Entry:
        entry: Entry = self.forms.entries["callbacks"][argument.base]
        return entry

    def value(self, argument: Argument) -> str:
        """Of a scalar, as C has it."""
        if argument.form == "handle" and argument.base not in self.family["integer_handles"]:
            return f"abi::from_fortran<{argument.base}>(*{argument.name})"
        return f"*{argument.name}"

    def is_read(self) -> str:
        """Only the root reads the arrays of handles and strings of a call that has one."""
        if "root" not in self.by_name:
            return "true"
        return f"is_root({self.value(self.by_name['comm'])}, *root)"

    def length(self, argument: Argument) -> str:
        length = argument.parameter.length
        if length in self.by_name:
            return f"*{length}"
        if length.isupper():
            return length
        if length not in self.forms.entries["lengths"]:
            raise TableError(
                f"{self.binding.symbol}: Fortran must know the length of '{argument.name}'. "
                "Name a parameter or a constant, or add to [lengths] in fortran/forms.toml"
            )
        values = {name: self.value(each) for name, each in self.by_name.items()}
        return Template(self.forms.entries["lengths"][length]).substitute(values)

    def convert_handle(self, argument: Argument) -> str:
        name, base = argument.name, argument.base
        if not argument.by_address:
            return self.value(argument)
        if base in self.family["integer_handles"]:
            return name
        is_read = str(argument.intent != "out").lower()
        if not argument.is_array:
            return f"handle_output<{base}>({name}, {is_read}).get()"
        conditions = [self.is_read()] + [
            f"{buffer.name} != family::in_place()"
            for buffer in self.binding.of_form("choice")
            if name in buffer.parameter.operands
        ]
        count = f"{' && '.join(conditions)} ? {self.length(argument)} : 0"
        return f"handle_array<{base}>({name}, {count}, {is_read}).get()"

    def convert_integer(self, argument: Argument) -> str:
        name = argument.name
        if not argument.by_address:
            return "key.keyval" if argument is self.attribute_key() else f"*{name}"
        if argument.base == "MPI_Aint" and self.binding.is_from_mpi_1:
            if argument.is_array:
                return f"widened_addresses({name}, {self.length(argument)}).get()"
            return f"narrowed_address({name}).get()"
        if argument.parameter.kind.suffix:
            return f"reinterpret_cast<{argument.base}(*){argument.parameter.kind.suffix}>({name})"
        if any(text.parameter.length == name for text in self.binding.of_form("text")):
            return f"text_room({name}).get()"
        return name

    def attribute_key(self) -> Argument | None:
        """The keyval of a call that gets an attribute."""
        gets = any(each.intent == "out" for each in self.binding.of_form("attribute"))
        return self.binding.first("int") if gets else None

    def convert_text(self, argument: Argument) -> str:
        text = f"{argument.name}, {argument.name}_length"
        if argument.form in ("text_list", "text_matrix"):
            lists = f"text_lists({text}, {self.is_read()})"
            count = self.by_name.get("count")
            if argument.form == "text_matrix":
                return f"{lists}.rows_until_blank(*count)"
            return f"{lists}.first(*count)" if count else f"{lists}.until_blank()"
        if argument.intent == "out":
            return f"text_output({text}, {self.length(argument)}).get()"
        blanks = "kept" if argument.form == "verbatim" else "dropped"
        return f"{self.is_read()} ? text_input({text}, leading_blanks::{blanks}).get() : nullptr"

    def convert_procedure(self, argument: Argument) -> str:
        adapter = self.callback(argument).get("adapter")
        if adapter is None:
            return f"reinterpret_cast<{argument.base}*>({argument.name})"
        slot = self.procedures.index(argument)
        return Template(adapter).substitute(slot=slot, address=self.address, this=argument.name)

    def convert_extra_state(self, name: str) -> str:
        fields = f"{{{', '.join(each.name for each in self.procedures)}}}, *{name}"
        if any(self.callback(each).get("last") for each in self.procedures):
            return f"new closure{{{fields}, {name}}}"
        return f"keep({{{fields}}})"

    def convert(self, argument: Argument) -> str:
        name = argument.name
        if argument.form in SENTINELS:
            return f"{SENTINELS[argument.form]}({name})"
        if argument.has_length:
            return self.convert_text(argument)
        match argument.form:
            case "omitted":
                return "{}"
            case "handle":
                return self.convert_handle(argument)
            case "procedure":
                return self.convert_procedure(argument)
            case "extra_state":
                return self.convert_extra_state(name)
            case "index" if argument.intent == "out":
                return f"index_output({name}).get()"
            case "attribute" if argument.intent == "out":
                return f"attribute_output({name}, key.type).get()"
            case "attribute":
                return f"attribute_input(*{name}).get()"
            case "detached":
                target = f"{str(self.is_f08).lower()} ? static_cast<void**>({name}) : nullptr"
                return f"detached_buffer({target}).get()"
        return self.convert_integer(argument)

    def afterwards(self) -> Iterator[str]:
        for indices in self.binding.of_form("indices"):
            count = self.binding.first("int", "out")
            assert count is not None
            yield f"count_from_one(code, {indices.name}, {count.name});"
        for function in self.procedures:
            if adopt := self.callback(function).get("adopt"):
                made = self.value(self.binding.of_form("handle")[-1])
                yield f"if (code == MPI_SUCCESS) {adopt}({made}, {function.name});"

    def plain(self, name: str) -> str:
        """The entry point that gets the addresses of its buffers."""
        binding = self.binding
        call = f"P{binding.symbol}({', '.join(map(self.convert, binding.all_arguments))})"
        lines = [f"return {call};" if not binding.is_subroutine else f"{call};"]
        if binding.has_ierror:
            lines = [f"const int code = {call};", *self.afterwards(), "report(ierror, code);"]
        if key := self.attribute_key():
            lines.insert(0, f"const attribute_key key = to_attribute_key(*{key.name});")
        inlining = "inline" if binding.function.quick else "[[gnu::noinline]]"
        return define(f"[[gnu::used]] {inlining} {self.head(name)}", lines)

    def treatment(self, buffer: Argument) -> str:
        """What becomes of an array section, as a call of a method of `sections`."""
        binding = self.binding
        use = "access::read" if buffer.intent == "in" else "access::written"
        is_collective = binding.first("MPI_Comm") and not any("tag" in n for n in self.by_name)
        following = binding.arguments[binding.arguments.index(buffer) + 1 :][:2]
        keeps_address = f'contiguous({buffer.name}, "{buffer.name}")'
        if not binding.has_datatypes:
            has_size = following and following[0].form == "integer" and following[0].intent == "in"
            return keeps_address if has_size else f"first_element({buffer.name})"
        if is_collective or not binding.outlasts_its_call:
            return f"copy({buffer.name}, {use})"
        if [each.form for each in following] == ["integer", "handle"]:
            count, datatype = (each.name for each in following)
            return f'describe({buffer.name}, "{buffer.name}", {use}, {count}, {datatype})'
        # A one-sided call on a single element, or a transfer in partitions.
        return f"first_element({buffer.name})" if binding.first("MPI_Win") else keeps_address

    def with_descriptors(self, name: str, plain: str, descriptor: str) -> str:
        """The entry point of mpi_f08, and the one where sections with gaps may go."""
        binding = self.binding
        buffers = [argument for argument in binding.arguments if argument.is_buffer]

        def call(target: str, buffer: str, ierror: str) -> str:
            arguments = [
                buffer.format(each.name) if each.is_buffer else each.name
                for each in binding.arguments
            ]
            return f"{target}({', '.join([*arguments, ierror, *self.text_lengths()])});"

        request = binding.first("MPI_Request", "out")
        general = [
            f'sections all("{binding.symbol}", {request.name if request else "nullptr"});',
            *(f"void* const {each.name}_ = all.{self.treatment(each)};" for each in buffers),
            f"if (all.is_usable()) {call(plain, '{}_', 'all.code()')}",
            "all.finish(ierror);",
        ]
        are_plain = " && ".join(f"{buffer.name}->is_plain()" for buffer in buffers)
        usual = [
            f"if (!({are_plain})) [[unlikely]] return {call(f'general_{name}', '{}', 'ierror')}",
            call(plain, "address_of({})", "ierror"),
        ]
        general_head = f"[[gnu::noinline]] {self.head(f'general_{name}', descriptor)}"
        return define(general_head, general) + define(self.head(name, descriptor), usual)

    def entry_points(self) -> Iterator[str]:
        binding = self.binding
        body = f"fortran_{binding.symbol}"
        yield self.plain(body)
        if binding.small is None:
            names = header_names(binding.symbol)
            if binding.of_form("base_pointer"):
                names += header_names(f"{binding.symbol}_cptr")
            yield export(body, names)
        if binding.is_from_mpi_1:
            return
        f08_body, suffix = f"f08_{binding.symbol}", "f08"
        self.is_f08 = True
        if binding.has_buffers and self.family["descriptors"]:
            yield self.with_descriptors(f08_body, body, "descriptor")
            if binding.needs_its_buffers_in_place:
                yield self.with_descriptors(f"bound_{binding.symbol}", body, "c_descriptor")
                labels = [f"{prefix}{binding.symbol}_f08ts" for prefix in ("", "P")]
                yield export(f"bound_{binding.symbol}", labels)
            suffix = "f08ts"
        elif binding.of_form("detached"):
            yield self.plain(f08_body)
        else:
            f08_body = body
        yield export(f08_body, f08_names(binding.symbol, [suffix], self.family))


def define(head: str, lines: list[str]) -> str:
    return "\n  ".join([f"{head} {{", *lines]) + "\n}\n"


def f08_names(symbol: str, suffixes: list[str], family: Entry) -> list[str]:
    prefix, name = symbol.lower().split("_", 1)
    prefixes = [Template(each).substitute(prefix=prefix) for each in family["profiling_prefixes"]]
    return [f"{start}_{name}_{suffix}_" for start in (prefix, *prefixes) for suffix in suffixes]


def hand_written(forms: Forms, family: Entry) -> Iterator[str]:
    for name, entry in forms.entries["predefined_callbacks"].items():
        in_module = [family["callback_module"] + name.lower()] if "type" in entry else []
        yield export(entry["body"], header_names(name) + in_module)
    for name, body in forms.entries["procedures"].items():
        yield export(body, header_names(name) + f08_names(name, ["f08", "f08ts"], family))
    for body, patterns in family["aliases"].items():
        yield export(body, (name for pattern in patterns for name in expand_braces(pattern)))


def beyond_the_table(abi: Abi, forms: Forms, family: Entry) -> Iterator[str]:
    """What else a prebuilt program may bind when it is loaded."""
    served = {binding.symbol for binding in forms.bindings}
    for name in abi.unserved:
        if name not in served:
            yield define(f"void unserved_{name}()", [f'missive_fortran_refuse("{name}");'])
            names = header_names(name) + f08_names(name, ["f08", "f08ts"], family)
            yield export(f"unserved_{name}", names)
    for symbol, former in abi.former_names.items():
        yield export(f"fortran_{symbol}", header_names(former) + f08_names(former, ["f08"], family))
    for constant in abi.constants:
        if constant.c_type in forms.handles:
            yield f"extern const MPI_Fint value_of_{constant.name} = {constant.fortran};"
            names = [family["constant_module"] + constant.name.lower()]
            yield export(f"value_of_{constant.name}", names)


def render_fortran_entry_points(abi: Abi, forms: Forms, family: Entry) -> str:
    headers = [
        f"library/{name}" for name in ("attributes", "callbacks", "peers", "procedures", "text")
    ]
    headers += ["sections/sections"] * family["descriptors"]
    keys = [
        f"  if (keyval == {name} + {family['predefined_keyval_offset']})"
        f" return {{{name}, attribute_type::{ATTRIBUTE_TYPES[c_type]}}};"
        for c_type, names in forms.entries["predefined_attributes"].items()
        for name in names
        if any(constant.name == name for constant in abi.constants)
    ]
    includes = "\n".join(f'#include "mpi_shim/fortran/{name}.hpp"' for name in headers)
    parts = [OPENING.format(includes=includes, keys="\n".join(keys))]
    for binding in forms.bindings:
        is_wanted = binding.small is None or family["large_counts"]
        if is_wanted and binding.function.family in family["prefixes"]:
            parts += Writer(binding, forms, family).entry_points()
    return "\n".join(
        [*parts, *hand_written(forms, family), *beyond_the_table(abi, forms, family), "}\n"]
    )
