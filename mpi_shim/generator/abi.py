"""Reads the folder of one ABI."""

from dataclasses import dataclass
from pathlib import Path

from table import read_toml


@dataclass(frozen=True)
class Constant:
    c_type: str
    name: str
    # A number, or a C expression.
    c: int | str
    # None if it isn't an integer in Fortran.
    fortran: int | None


@dataclass(frozen=True)
class ExportedObject:
    """An object whose address is a predefined handle."""

    c_type: str
    symbol: str
    size: int
    number: int


class Abi:
    def __init__(self, folder: Path) -> None:
        _, self.types = (folder / "types.h").read_text(encoding="utf-8").split("\n\n", 1)
        imports = read_toml(folder / "imports.toml")
        self.unserved: list[str] = imports["unserved"]
        self.former_names: dict[str, str] = imports.get("former_names", {})
        self.constants = [
            Constant(c_type, name, value, fortran_value(c_type, value))
            for c_type, values in read_toml(folder / "constants.toml").items()
            for name, value in values.items()
        ]
        self.objects: list[ExportedObject] = []
        if (folder / "objects.toml").exists():
            self._read_objects(folder / "objects.toml")

    def _read_objects(self, path: Path) -> None:
        for c_type, handles in read_toml(path).items():
            size = handles.pop("bytes")
            for name, (symbol, number) in handles.items():
                self.constants.append(Constant(c_type, name, f"(void*){symbol}", number))
                if (made := ExportedObject(c_type, symbol, size, number)) not in self.objects:
                    self.objects.append(made)


def fortran_value(c_type: str, value: int | str) -> int | None:
    if isinstance(value, str) or c_type.endswith("*"):
        return None
    return value - 2**32 if value >= 2**31 else value
