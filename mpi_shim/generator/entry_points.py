"""Writes the C entry points: convert and check the arguments, call the body, raise its error."""

from string import Template

from table import Function, Parameter, TableError, Topic

DEFAULT_CONVERSIONS = {
    "in": "$value",
    "out": "required($this)",
    "inout": "required($this)",
    "in_array": "to_span($this, $length)",
    "out_array": "to_span($this, $length)",
    "inout_array": "to_span($this, $length)",
}
CONVERTS_LIKE = {"result": "out", "mutable": "in"}

OPENING = """\
// Generated from api/functions/{topic}.toml: do not edit.

#pragma GCC visibility push(default)
#include <mpi.h>
#pragma GCC visibility pop

#include "mpi_shim/errors/handlers.hpp"
{includes}

using namespace missive::mpi;

extern "C" {{
"""


def named(name: str) -> str:
    return f'argument{{{name}, "{name}"}}'


def conversion(parameter: Parameter) -> str:
    """The C++ that converts `parameter`, where `$name` is another parameter, converted."""
    key = CONVERTS_LIKE.get(parameter.direction, parameter.direction)
    key += "_array" if parameter.is_array else ""
    pattern = parameter.kind.convert.get(key) or parameter.kind.convert.get("any")
    text = Template(pattern or DEFAULT_CONVERSIONS[key]).safe_substitute(
        value=parameter.name,
        this=named(parameter.name),
        object=parameter.kind.object,
        length=parameter.length if parameter.length.isupper() else f"${parameter.length}",
        operands=", ".join(map(named, parameter.operands)),
    )
    return f"{parameter.condition} ? {text} : decltype({text}){{}}" if parameter.condition else text


class Statements:
    """Converts each parameter once, after those that its conversion uses."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.parameters = {parameter.name: parameter for parameter in function.parameters}
        self.converted: set[str] = set()
        self.lines: list[str] = []

    def expand(self, text: str) -> str:
        template = Template(text)
        return template.substitute({name: self.value(name) for name in template.get_identifiers()})

    def value(self, name: str) -> str:
        if name == "large":
            return str(self.function.large).lower()
        if name not in self.parameters:
            raise TableError(f"{self.function.name} has no parameter '{name}'")
        if name not in self.converted:
            self.converted.add(name)
            text = self.expand(conversion(self.parameters[name]))
            self.lines.append(f"auto&& {name}_ = {text};")
        return f"{name}_"


def call_statements(function: Function) -> list[str]:
    statements = Statements(function)
    parameters = function.parameters
    if not function.anytime and not any(
        p.kind.proves_running and p.direction == "in" for p in parameters
    ):
        statements.lines.append("require_running();")
    for parameter in parameters:
        if parameter.kind.blame and parameter.direction == "in":
            statements.value(parameter.name)

    # The body doesn't get what another argument already carries.
    carried = set(Template(function.context).get_identifiers())
    for parameter in parameters:
        carried.update(parameter.operands)
        if parameter.is_array:
            carried.add(parameter.length)
    arguments = [statements.expand(function.context)] if function.context else []
    result = "" if function.returns == "int" else "return "
    for parameter in parameters:
        if parameter.direction == "result":
            result = f"{statements.value(parameter.name)} = "
        elif parameter.name not in carried:
            arguments.append(statements.value(parameter.name))
    return [*statements.lines, f"{result}missive::mpi::{function.body}({', '.join(arguments)});"]


def error_statement(function: Function) -> str:
    if function.on_error:
        return f"return {function.on_error}(caught);"
    scopes = [
        Template(p.kind.blame).substitute(value=p.name, object=p.kind.object)
        for p in function.parameters
        if p.kind.blame and p.direction in ("in", "inout")
    ]
    return f'return raise_error(caught, "MPI_{function.name}", {next(iter(scopes), "nullptr")});'


def entry_point(function: Function) -> str:
    block = "".join(f"  {line}\n" for line in call_statements(function))
    if function.returns == "int":
        block = (
            f"try {{\n{block}  return MPI_SUCCESS;\n"
            f"}} catch (const std::exception& caught) {{\n  {error_statement(function)}\n}}"
        )
    else:
        block = f"{{\n{block}}}"
    attributes = "[[gnu::flatten]] " if function.hot else ""
    return (
        f"{attributes}{function.prototype('PMPI')} {block}\n"
        f'[[gnu::weak, gnu::alias("PMPI_{function.name}")]] {function.prototype("MPI")};\n'
    )


def render_entry_points(topic: Topic) -> str:
    includes = "\n".join(f'#include "mpi_shim/{path}"' for path in topic.includes)
    opening = OPENING.format(topic=topic.name, includes=includes)
    return "\n".join([opening, *map(entry_point, topic.functions), "}\n"])
