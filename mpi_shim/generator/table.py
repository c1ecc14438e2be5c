"""Reads the API table. api/README.md describes its format."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Entry = dict[str, Any]

PARAMETER = re.compile(
    r"(?:(?P<name>\w+): )?(?:(?P<direction>out|inout|result|mutable) )?(?P<kind>\w+)"
    r"(?:\[(?P<length>\w+)\])?(?:\((?P<operands>[^)]*)\))?(?: if (?P<condition>\w+))?"
)


class TableError(Exception):
    """The table contradicts itself."""


@dataclass(frozen=True)
class Kind:
    c: str = ""
    large: str = ""
    pointer: bool = False
    suffix: str = ""
    decays: bool = False
    quick: str = ""
    object: str = ""
    blame: str = ""
    proves_running: bool = False
    convert: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    direction: str
    length: str
    operands: tuple[str, ...]
    condition: str

    @property
    def is_array(self) -> bool:
        return bool(self.length) and not self.kind.pointer

    def declaration(self, large: bool) -> str:
        c_type = (large and self.kind.large) or self.kind.c
        const = "const " if self.direction == "in" else ""
        if self.is_array and not self.kind.decays:
            return f"{const}{c_type} {self.name}[]{self.kind.suffix}"
        if self.is_array or self.kind.pointer:
            return f"{const}{c_type}* {self.name}"
        return f"{c_type}{'' if self.direction == 'in' else '*'} {self.name}"


@dataclass(frozen=True)
class Function:
    """One C function: an entry of the table in one of its forms and count widths."""

    name: str
    parameters: tuple[Parameter, ...]
    body: str
    large: bool
    family: str = "MPI"
    context: str = ""
    returns: str = "int"
    on_error: str = ""
    anytime: bool = False
    inline: bool = False
    quick: bool = False
    variadic: bool = False

    @property
    def symbol(self) -> str:
        return f"{self.family}_{self.name}"

    def prototype(self, prefix: str) -> str:
        declarations = [parameter.declaration(self.large) for parameter in self.parameters]
        if self.variadic:
            declarations.append("...")
        return f"{self.returns} {prefix}{self.symbol}({', '.join(declarations) or 'void'})"


@dataclass(frozen=True)
class Topic:
    name: str
    includes: list[str]
    functions: list[Function]


def read_toml(path: Path) -> Entry:
    return tomllib.loads(path.read_text(encoding="utf-8"))


def inherit(entry: Entry, siblings: Mapping[str, Entry]) -> Entry:
    """`entry`, completed by the one that it is `like`."""
    own = dict(entry)
    parent = own.pop("like", None)
    return inherit(siblings[parent], siblings) | own if parent else own


def merged(section: str, documents: list[Entry]) -> Entry:
    """The entries of `section` in all of `documents`, none of which may have two."""
    entries: Entry = {}
    for document in documents:
        own = document.get(section, {})
        if repeated := entries.keys() & own.keys():
            raise TableError(f"[{section}] has two entries for {', '.join(sorted(repeated))}")
        entries |= own
    return entries


class Table:
    def __init__(self, folder: Path) -> None:
        vocabulary = read_toml(folder / "kinds.toml")
        documents = {path.stem: read_toml(path) for path in sorted(folder.glob("functions/*.toml"))}
        kinds = merged("kinds", [vocabulary, *documents.values()])
        self.kinds = {name: Kind(**inherit(entry, kinds)) for name, entry in kinds.items()}
        self.conditions: dict[str, str] = merged("conditions", [vocabulary, *documents.values()])
        self.callbacks: dict[str, str] = read_toml(folder / "callbacks.toml")
        self.topics = [self._topic(name, document) for name, document in documents.items()]

    def _topic(self, topic: str, document: Entry) -> Topic:
        entries: dict[str, Entry] = {}
        for name, entry in document["functions"].items():
            entries[name] = {"parameters": entry} if isinstance(entry, str) else entry
            if "like" not in entries[name]:
                entries[name].setdefault("body", name.lower())
        functions: list[Function] = []
        for name, entry in entries.items():
            complete = document.get("defaults", {}) | inherit(entry, entries)
            for form_name in complete.pop("forms", [None]):
                form = document["forms"][form_name] if form_name else {}
                functions += self._widths(name, complete, form)
        return Topic(topic, document["includes"], functions)

    def _widths(self, name: str, entry: Entry, form: Entry) -> Iterator[Function]:
        texts = [entry["parameters"], entry.get("add", ""), form.get("add", "")]
        parameters = tuple(
            self._parameter(name, " ".join(text.split()))
            for text in re.split(r",(?![^(]*\))", ",".join(texts))
            if text.strip()
        )
        options = entry | form
        del options["parameters"]
        options.pop("add", None)
        name = options.pop("name", "{name}").format(name=name, lower=name.lower())
        scales = any(parameter.kind.large for parameter in parameters)
        widths = options.pop("widths", "both" if scales else "small")
        yield Function(name, parameters, large=widths == "large", **options)
        if widths == "both":
            yield Function(f"{name}_c", parameters, large=True, **options)

    def _parameter(self, function: str, text: str) -> Parameter:
        match = PARAMETER.fullmatch(text)
        if match is None or match["kind"] not in self.kinds:
            raise TableError(f"{function}: '{text}' is malformed or has an unknown kind")
        return Parameter(
            name=match["name"] or match["kind"],
            kind=self.kinds[match["kind"]],
            direction=match["direction"] or "in",
            length=match["length"] or "",
            operands=tuple(re.findall(r"\w+", match["operands"] or "")),
            condition=self.conditions[match["condition"]] if match["condition"] else "",
        )
