"""Writes the C entry points: convert and check the arguments, call the body, raise its error."""

from string import Template

from abi import Abi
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
#include "runtime/recording/hooks.hpp"
{includes}

using namespace missive::mpi;

extern "C" {{
"""

TIMED = """\
[[gnu::alias("P{symbol}")]] static decltype(P{symbol}) own_{symbol};
[[gnu::noinline, gnu::cold]] {head} {{
  static constinit missive::recording::call_site site{{"{symbol}"}};
  const missive::recording::stopwatch watch(site);
  // Volatile, so that it is not compiled a second time here.
  auto* volatile entry_point = &own_{symbol};
  return entry_point({names});
}}
"""


def named(name: str) -> str:
    return f'argument{{{name}, "{name}"}}'


def conversion(parameter: Parameter, quick: bool) -> str:
    """The C++ that converts `parameter`, where `$name` is another parameter, converted."""
    key = CONVERTS_LIKE.get(parameter.direction, parameter.direction)
    key += "_array" if parameter.is_array else ""
    kind = parameter.kind
    pattern = kind.convert.get(key) or kind.convert.get("any") or DEFAULT_CONVERSIONS[key]
    if quick and (not kind.quick or parameter.is_array):
        raise TableError(f"parameter '{parameter.name}' has no quick conversion")
    text = Template(kind.quick if quick else pattern).safe_substitute(
        value=parameter.name,
        this=named(parameter.name),
        object=kind.object,
        length=parameter.length if parameter.length.isupper() else f"${parameter.length}",
        operands=", ".join(parameter.operands if quick else map(named, parameter.operands)),
    )
    return f"{parameter.condition} ? {text} : decltype({text}){{}}" if parameter.condition else text


class Call:
    """The statements that convert a function's parameters, and the call of its body.

    With a `fallback`, the conversions are the quick ones, and an unusual argument goes there.
    """

    def __init__(self, function: Function, fallback: str = "") -> None:
        self.function = function
        self.fallback = fallback
        self.parameters = {parameter.name: parameter for parameter in function.parameters}
        self.converted: set[str] = set()
        self.conversions: list[str] = []
        inputs = [p for p in function.parameters if p.direction == "in"]
        if not function.anytime and not any(p.kind.proves_running for p in inputs):
            self.conversions.append("require_running();")
        # First the objects whose error handlers take the other parameters' errors.
        for parameter in inputs:
            if parameter.kind.blame:
                self.value(parameter.name)
        self.body = self.call_body()

    def expand(self, text: str) -> str:
        template = Template(text)
        return template.substitute({name: self.value(name) for name in template.get_identifiers()})

    def value(self, name: str) -> str:
        """Converts each parameter once, after those that its conversion uses."""
        if name == "large":
            return str(self.function.large).lower()
        if name not in self.parameters:
            raise TableError(f"{self.function.name} has no parameter '{name}'")
        if name not in self.converted:
            self.converted.add(name)
            text = self.expand(conversion(self.parameters[name], quick=bool(self.fallback)))
            if self.fallback:
                self.conversions.append(f"auto usual_{name} = {text};")
                self.conversions.append(f"if (!usual_{name}) [[unlikely]] {self.fallback}")
                text = f"*usual_{name}"
            self.conversions.append(f"auto&& {name}_ = {text};")
        return f"{name}_"

    def call_body(self) -> str:
        function = self.function
        # The body doesn't get what another argument already carries.
        carried = set(Template(function.context).get_identifiers())
        for parameter in function.parameters:
            carried.update(parameter.operands)
            if parameter.is_array:
                carried.add(parameter.length)
        arguments = [self.expand(function.context)] if function.context else []
        result = "" if function.returns == "int" else "return "
        for parameter in function.parameters:
            if parameter.direction == "result":
                result = f"{self.value(parameter.name)} = "
            elif parameter.name not in carried:
                arguments.append(self.value(parameter.name))
        return f"{result}missive::mpi::{function.body}({', '.join(arguments)});"


def error_statement(function: Function, quick: bool) -> str:
    if function.on_error:
        return f"return {function.on_error}(caught);"
    scopes = (
        f"&{p.name}_"
        if quick
        else Template(p.kind.blame).substitute(value=p.name, object=p.kind.object)
        for p in function.parameters
        if p.kind.blame and p.direction in ("in", "inout")
    )
    return f'return raise_error(caught, "{function.symbol}", {next(scopes, "nullptr")});'


def definition(function: Function, head: str, opening: str = "", fallback: str = "") -> str:
    call = Call(function, fallback)
    # Quick conversions never throw, and their fallback must stay a jump.
    before, guarded = (call.conversions, []) if fallback else ([], call.conversions)
    lines = [*guarded, call.body]
    if function.returns == "int":
        lines = [
            "try {",
            *(f"  {line}" for line in [*lines, "return MPI_SUCCESS;"]),
            "} catch (const std::exception& caught) {",
            f"  {error_statement(function, quick=bool(fallback))}",
            "}",
        ]
    return "\n  ".join([f"{head} {{{opening}", *before, *lines]) + "\n}\n"


def entry_point(function: Function, abi: Abi) -> str:
    flatten = "[[gnu::flatten]] " if function.inline or function.quick else ""
    names = ", ".join(parameter.name for parameter in function.parameters)
    # These two aren't static, or the compiler would give them other parameters, and call them
    # where it should jump. The first comes back to the entry point with a stopwatch running.
    text = TIMED.format(head=function.prototype("timed_"), symbol=function.symbol, names=names)
    opening = f"\n  if (missive::recording::takes_call()) return timed_{function.symbol}({names});"
    fallback = ""
    if function.quick:
        text += definition(function, f"[[gnu::noinline]] {flatten}{function.prototype('general_')}")
        fallback = f"return general_{function.symbol}({names});"
    text += definition(function, flatten + function.prototype("P"), opening, fallback)
    alias = f'gnu::weak, gnu::alias("P{function.symbol}")'
    if former := abi.former_names.get(function.symbol):
        for name in former, f"P{former}":
            text += f'[[{alias}, gnu::visibility("default")]] decltype({function.symbol}) {name};\n'
    return f"{text}[[{alias}]] {function.prototype('')};\n"


def render_entry_points(topic: Topic, abi: Abi) -> str:
    includes = "\n".join(f'#include "mpi_shim/{path}"' for path in topic.includes)
    opening = OPENING.format(topic=topic.name, includes=includes)
    return "\n".join([opening, *(entry_point(each, abi) for each in topic.functions), "}\n"])
