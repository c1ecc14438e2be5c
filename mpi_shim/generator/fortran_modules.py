"""Writes mpif.h, and the declarations that the modules in fortran/modules/ include."""

import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from abi import Abi
from fortran_bindings import Argument, Binding, Forms
from table import Entry

TYPES = {
    "int": "integer",
    "logical": "logical",
    "double": "double precision",
    "MPI_Aint": "integer(MPI_ADDRESS_KIND)",
    "MPI_Count": "integer(MPI_COUNT_KIND)",
    "MPI_Offset": "integer(MPI_OFFSET_KIND)",
    "c_address": "type(c_ptr), value",
}
# Their arguments may be sentinels, which nobody may write to.
WITHOUT_OUTPUT_INTENT = ("status", "weights", "error_codes", "choice", "attachable")


@dataclass(frozen=True)
class Constant:
    c_type: str
    name: str
    value: int


@dataclass(frozen=True)
class Specific:
    """One procedure of a module."""

    binding: Binding
    name: str
    is_f08: bool = False
    has_c_pointer: bool = False

    @property
    def is_bound(self) -> bool:
        return self.is_f08 and self.binding.needs_its_buffers_in_place


def constants(abi: Abi, forms: Forms, family: Entry) -> list[Constant]:
    keyvals = [name for names in forms.entries["predefined_attributes"].values() for name in names]
    values = {
        each.name: Constant(each.c_type, each.name, each.fortran)
        for each in abi.constants
        if each.fortran is not None and each.c_type in (*TYPES, *forms.handles)
    }
    found = [Constant("int", "MPI_STATUS_SIZE", values["MPI_F_STATUS_SIZE"].value)]
    found += [
        Constant("int", f"MPI_{field}", values[f"MPI_F_{field}"].value + 1)
        for field in ("SOURCE", "TAG", "ERROR")
    ]
    for name, constant in values.items():
        value = constant.value
        if name in keyvals:
            value += family["predefined_keyval_offset"]
        elif name.startswith("MPI_MAX_"):
            value -= 1  # There is no terminator.
        if not name.startswith(("MPI_T_", "MPI_F_")):
            found.append(Constant(constant.c_type, name, value))
    return found


def free_form(lines: Iterable[str]) -> str:
    pieces = (textwrap.wrap(line, 110) if len(line) > 110 else [line] for line in lines)
    return "".join(" &\n    ".join(piece) + "\n" for piece in pieces)


def either_form(lines: Iterable[str]) -> str:
    """Statements between columns 7 and 72 are valid in fixed form and in free form."""
    return "".join(f"      {line}\n" for line in lines)


def integer_constants(wanted: Iterable[Constant]) -> Iterator[str]:
    for constant in wanted:
        yield f"{TYPES.get(constant.c_type, 'integer').upper()} {constant.name}"
        yield f"PARAMETER ({constant.name}={constant.value})"


def declare(argument: Argument, f08: bool, is_from_mpi_1: bool) -> str:
    """The type of an argument."""
    base = argument.base
    if argument.form in ("attribute", "extra_state", "base_pointer"):
        base = "MPI_Aint"
    if argument.form in ("base_pointer", "detached") and f08:
        return "type(c_ptr)"
    if argument.form == "logical":
        return "logical"
    if argument.has_length:
        return "character(len=*)"
    if argument.form == "procedure":
        return f"procedure({base})" if f08 else "external"
    if argument.form in ("handle", "status"):
        return f"type({base})" if f08 else "integer"
    if base == "void":
        # Without `target`, gfortran assumes that no later call can reach the buffer.
        return "type(*), target"
    return "integer" if is_from_mpi_1 else TYPES[base]


def dimensions(argument: Argument, f08: bool) -> list[str]:
    if argument.is_buffer or (argument.form == "detached" and not f08):
        return [".." if f08 else "*"]
    if argument.has_length:
        return {"text_list": ["*"], "text_matrix": ["count", "*"]}.get(argument.form, [])
    inner = ["MPI_STATUS_SIZE"] if argument.form == "status" and not f08 else []
    if suffix := argument.parameter.kind.suffix:
        inner = [suffix.strip("[]")]
    return inner + ["*"] * argument.is_array


def interface_body(specific: Specific) -> Iterator[str]:
    binding, name, f08 = specific.binding, specific.name, specific.is_f08
    unit = "subroutine" if binding.is_subroutine else "function"
    keywords = [argument.keyword for argument in binding.arguments]
    keywords += ["ierror"] * binding.has_ierror
    label = f" bind(c,name='{name}')" if specific.is_bound else ""
    yield f"{unit} {name}({', '.join(keywords)}){label}"
    yield "  import"
    for argument in binding.arguments:
        as_pointer = specific.has_c_pointer and argument.form == "base_pointer"
        attributes = [declare(argument, f08 or as_pointer, binding.is_from_mpi_1)]
        may_be_sentinel = argument.form in WITHOUT_OUTPUT_INTENT and argument.intent != "in"
        if f08 and argument.form != "procedure" and not may_be_sentinel:
            attributes.append(f"intent({argument.intent})")
        if argument.is_buffer and specific.is_bound:
            attributes.append("asynchronous")
        if extents := dimensions(argument, f08):
            attributes.append(f"dimension({', '.join(extents)})")
        if not f08 and attributes[0].startswith("type(*)"):
            yield f"  !GCC$ attributes no_arg_check :: {argument.keyword}"
        yield f"  {', '.join(attributes)} :: {argument.keyword}"
    if binding.has_ierror:
        yield f"  integer{', optional, intent(out)' if f08 else ''} :: ierror"
    if not binding.is_subroutine:
        yield f"  {TYPES[binding.function.returns]} :: {name}"
    yield f"end {unit}"


def generic(name: str, specifics: list[Specific]) -> Iterator[str]:
    """A generic name with its interface bodies, and the same for the profiling name."""
    yield f"interface {name}"
    for specific in specifics:
        yield from interface_body(specific)
    yield "end interface"
    yield from map(profiling_name, specifics)
    yield f"interface P{name}"
    yield f"  procedure {', '.join('P' + specific.name for specific in specifics)}"
    yield "end interface"


def profiling_name(specific: Specific) -> str:
    label = f", bind(c, name='P{specific.name}')" if specific.is_bound else ""
    return f"procedure({specific.name}){label} :: P{specific.name}"


def mpi_interfaces(forms: Forms) -> Iterator[str]:
    for binding in forms.bindings:
        if binding.small is not None:
            continue
        usual = Specific(binding, binding.symbol)
        if binding.of_form("base_pointer"):
            other = Specific(binding, f"{binding.symbol}_cptr", has_c_pointer=True)
            yield from generic(binding.symbol, [usual, other])
        else:
            yield from ("interface", *interface_body(usual), "end interface", profiling_name(usual))


def generic_name(binding: Binding) -> str:
    """A `_c` form shares its name, if the kinds of its arguments tell it apart."""
    if binding.small is None:
        return binding.symbol
    own, other = ([each.base == "int" for each in b.arguments] for b in (binding, binding.small))
    return binding.symbol if own == other else binding.small.symbol


def f08_interfaces(forms: Forms) -> Iterator[str]:
    yield "abstract interface"
    for name, entry in forms.entries["callbacks"].items():
        parameters = [text.strip().split(": ") for text in entry["parameters"].split(",")]
        yield f"subroutine {name}({', '.join(keyword for keyword, _ in parameters)})"
        yield "  import"
        for keyword, base in parameters:
            yield f"  {TYPES.get(base, f'type({base})')} :: {keyword}"
        yield "end subroutine"
    yield "end interface"
    for name, entry in forms.entries["predefined_callbacks"].items():
        if "type" in entry:
            yield f"procedure({entry['type']}) :: {name}"
    generics: dict[str, list[Specific]] = {}
    for binding in forms.bindings:
        if not binding.is_from_mpi_1:
            name = binding.symbol + ("_f08ts" if binding.has_buffers else "_f08")
            specific = Specific(binding, name, is_f08=True)
            generics.setdefault(generic_name(binding), []).append(specific)
    for name, specifics in generics.items():
        yield from generic(name, specifics)


def handle_types(forms: Forms) -> Iterator[str]:
    for handle in forms.handles:
        yield from (f"type, bind(c) :: {handle}", "  integer(c_int) :: MPI_VAL", "end type")
    for operator, word in ("==", "equal"), ("/=", "unequal"):
        functions = ", ".join(f"{handle}_{word}" for handle in forms.handles)
        yield f"private :: {functions}"
        yield from (f"interface operator({operator})", f"  procedure {functions}", "end interface")


def handle_operators(forms: Forms) -> Iterator[str]:
    for handle in forms.handles:
        for operator, word in ("==", "equal"), ("/=", "unequal"):
            yield f"elemental logical function {handle}_{word}(left, right)"
            yield f"  type({handle}), intent(in) :: left, right"
            yield f"  {handle}_{word} = left%MPI_VAL {operator} right%MPI_VAL"
            yield "end function"


def external_functions(forms: Forms) -> Iterator[str]:
    for binding in forms.bindings:
        if not binding.is_subroutine:
            names = f"{binding.symbol}, P{binding.symbol}".upper()
            yield from (f"EXTERNAL {names}", f"{TYPES[binding.function.returns].upper()} {names}")


def render_fortran_declarations(abi: Abi, forms: Forms, family: Entry) -> dict[str, str]:
    """The files that the hand-written sources include, by name."""
    everything = constants(abi, forms, family)
    handles = [each for each in everything if each.c_type in forms.handles]
    numbers = [each for each in everything if each.c_type not in forms.handles]
    callbacks = [f"EXTERNAL {name}" for name in forms.entries["predefined_callbacks"]]
    typed_handles = [
        f"type({each.c_type}), parameter :: {each.name} = {each.c_type}({each.value})"
        for each in handles
    ]
    return {
        "numbers.inc": either_form(integer_constants(numbers)),
        "integer_handles.inc": either_form([*integer_constants(handles), *callbacks]),
        "external_functions.inc": either_form(external_functions(forms)),
        "handle_types.inc": free_form(handle_types(forms)),
        "handle_operators.inc": free_form(handle_operators(forms)),
        "mpi_interfaces.inc": free_form(mpi_interfaces(forms)),
        "f08_declarations.inc": free_form([*typed_handles, *f08_interfaces(forms)]),
    }
