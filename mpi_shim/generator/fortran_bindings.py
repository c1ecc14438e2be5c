"""Derives each function's Fortran form from the API table. fortran/README.md gives the rules."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from table import Function, Parameter, Table, TableError, read_toml

INTEGERS = ("int", "MPI_Aint", "MPI_Count", "MPI_Offset")
RESULTS = ("int", "double", "MPI_Aint")
TEXT_FORMS = {1: "text", 2: "text_list", 3: "text_matrix"}
# What the general form must be for forms.toml to refine it.
REFINES = {
    "attachable": "choice",
    "attribute": "choice",
    "base_pointer": "choice",
    "detached": "choice",
    "error_codes": "integer",
    "extra_state": "choice",
    "index": "integer",
    "indices": "integer",
    "verbatim": "text",
    "weights": "integer",
}


class OnlyInC(Exception):
    """A function has a parameter of a type that Fortran lacks."""


@dataclass(frozen=True)
class Argument:
    parameter: Parameter
    form: str
    # The C type without its pointers, and whether C passes it by address.
    base: str
    by_address: bool
    is_array: bool
    keyword: str

    @property
    def name(self) -> str:
        return self.parameter.name

    @property
    def intent(self) -> str:
        direction = self.parameter.direction
        return {"mutable": "in", "result": "out"}.get(direction, direction)

    @property
    def has_length(self) -> bool:
        """Whether the compiler adds a string's length after the other arguments."""
        return self.form in ("verbatim", *TEXT_FORMS.values())

    @property
    def is_buffer(self) -> bool:
        return self.form in ("choice", "attachable")

    def is_a(self, base: str, intent: str = "in") -> bool:
        return self.base == base and self.intent == intent and not self.is_array


@dataclass(frozen=True)
class Binding:
    function: Function
    # One for each parameter in C.
    all_arguments: tuple[Argument, ...]
    is_from_mpi_1: bool
    # The function of which this is the `_c` form.
    small: "Binding | None" = None

    @property
    def symbol(self) -> str:
        return self.function.symbol

    @property
    def arguments(self) -> list[Argument]:
        return [argument for argument in self.all_arguments if argument.form != "omitted"]

    @property
    def is_subroutine(self) -> bool:
        return self.function.returns == "int"

    @property
    def has_ierror(self) -> bool:
        return self.is_subroutine and not self.function.variadic

    @property
    def has_buffers(self) -> bool:
        return any(argument.is_buffer for argument in self.arguments)

    def first(self, base: str, intent: str = "in") -> Argument | None:
        return next((argument for argument in self.arguments if argument.is_a(base, intent)), None)

    def of_form(self, *forms: str) -> list[Argument]:
        return [argument for argument in self.arguments if argument.form in forms]

    @property
    def outlasts_its_call(self) -> bool:
        """Requests, one-sided calls and split collectives use their buffers after they return."""
        is_split = self.first("MPI_File") and not self.first("MPI_Status", "out")
        return bool(self.first("MPI_Request", "out") or self.first("MPI_Win") or is_split)

    @property
    def has_datatypes(self) -> bool:
        return any(argument.base == "MPI_Datatype" for argument in self.arguments)

    @property
    def needs_its_buffers_in_place(self) -> bool:
        """A temporary copy won't do, so our mpi_f08 declares it with `bind(c)`."""
        return self.has_buffers and (self.outlasts_its_call or not self.has_datatypes)


class Forms:
    """The table of Fortran's forms, and the bindings that follow from it."""

    def __init__(self, path: Path, table: Table) -> None:
        self.entries = read_toml(path)
        self.handles: list[str] = self.entries["handles"]
        self.kind_names = {id(kind): name for name, kind in table.kinds.items()}
        self.bindings = list(self._bind_all(table))

    def _bind_all(self, table: Table) -> Iterator[Binding]:
        bound: dict[str, Binding] = {}
        for topic in table.topics:
            for function in topic.functions:
                # The tool interface is for C, and so are the conversions between the languages.
                if function.on_error or topic.name in self.entries["topics_only_in_c"]:
                    continue
                try:
                    bound[function.symbol] = self._bind(function)
                except OnlyInC:
                    continue
        for symbol, binding in bound.items():
            small = bound.get(symbol.removesuffix("_c")) if symbol.endswith("_c") else None
            yield replace(binding, small=small)

    def _bind(self, function: Function) -> Binding:
        if function.returns not in RESULTS:
            raise OnlyInC
        arguments = tuple(self._argument(function, each) for each in function.parameters)
        return Binding(function, arguments, function.name in self.entries["mpi_1"])

    def _argument(self, function: Function, parameter: Parameter) -> Argument:
        declaration = parameter.declaration(function.large).removesuffix(parameter.kind.suffix)
        base = re.findall(r"\w+", declaration.removeprefix("const "))[0]
        depth = declaration.count("*") + declaration.count("[")
        form = self._general_form(base, depth)
        # Fortran has no arguments of `main` to pass on.
        if parameter.name in ("argc", "argv") and function.parameters[0].name == "argc":
            form = "omitted"
        points_at_input = depth > 0 and parameter.direction in ("in", "mutable")
        is_array = parameter.is_array or (
            form == "integer" and (points_at_input or bool(parameter.length))
        )
        refined = self.entries["parameters"].get(
            parameter.name + ("[]" if is_array else "")
        ) or self.entries["kinds"].get(self.kind_names[id(parameter.kind)])
        if refined and REFINES.get(refined, form) != form:
            raise TableError(f"{function.name}: '{parameter.name}' can't have the form {refined}")
        names = self.entries["mpi_1_names" if function.name in self.entries["mpi_1"] else "names"]
        keyword = names.get(parameter.name, parameter.name)
        if parameter.name in self.entries["inputs"].get(function.name, ()):
            parameter = replace(parameter, direction="mutable")
        return Argument(parameter, refined or form, base, depth > 0, is_array, keyword)

    def _general_form(self, base: str, depth: int) -> str:
        if base in INTEGERS:
            return "integer"
        if base in self.handles:
            return "handle"
        if base in self.entries["callbacks"]:
            return "procedure"
        if base == "char":
            return TEXT_FORMS[depth]
        if base in ("void", "MPI_Status"):
            return "choice" if base == "void" else "status"
        raise OnlyInC
