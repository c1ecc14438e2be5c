"""Checks one ABI's mpi.h and library against the C dialects, the tests and the real ones."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

SKIPPED = 77
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "missive"
PROTOTYPE = re.compile(r"^\w+ (P?MPIX?_\w+)\(.*\);$", re.MULTILINE)
# Other headers have these for their own use.
NOT_CONSTANTS = {
    "MPI_INCLUDED",
    "MPI_H_ABI",
    "MPI_FILE_DEFINED",
    "MPI_PROTO_H_INCLUDED",
    "MPI_ATTR_PREDEFINED_KEY_MAX",
    "MPI_INFO_KEY_SESSION_PSET_SIZE",
}
# Open MPI still exports what MPI 3 removed, and declares it on request.
PEER_FLAGS = ("-w", "-DOMPI_OMIT_MPI1_COMPAT_DECLS=0")


@dataclass(frozen=True)
class Reference:
    """A real MPI's header and library, as patterns of paths in the cache."""

    header: str
    library: str
    hidden_status_fields: tuple[str, ...]
    declares_otherwise: tuple[str, ...] = ()


# A macro, other types of object and pointer, and a missing const: none changes the ABI.
OPEN_MPI_ODDITIES = ("int MPI_Fint;", "char ompi_", "MPI_F08_STATUS", "MPI_Pready_list")

REFERENCES = {
    "mpich": Reference(
        "peers/mpich/include/mpi.h",
        "peers/mpich/lib/libmpi.so.12",
        ("count_lo", "count_hi_and_cancelled"),
    ),
    "standard": Reference(
        "peers/mpich/include/mpi_abi.h", "peers/mpich/lib/libmpi_abi.so.1", ("MPI_internal",)
    ),
    "openmpi": Reference(
        "peers/openmpi/include/mpi.h",
        "peers/openmpi/lib/libmpi.so.40",
        ("_cancelled", "_ucount"),
        OPEN_MPI_ODDITIES,
    ),
    "openmpi4": Reference(
        "debian/libopenmpi-dev/usr/lib/*/openmpi/include/mpi.h",
        "debian/libopenmpi3/usr/lib/*/libmpi.so.40",
        ("_cancelled", "_ucount"),
        OPEN_MPI_ODDITIES,
    ),
}


def run(*command: str | Path, source: str = "") -> str:
    return subprocess.run(
        command, input=source, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def cached(pattern: str) -> Path:
    for path in CACHE.glob(pattern):
        return path
    print(f"{CACHE / pattern} is missing; `scripts/test mpi` installs it.")
    sys.exit(1 if os.environ.get("CI") == "true" else SKIPPED)


def expect_same(what: str, ours: set[str], wanted: set[str]) -> None:
    if ours != wanted or not ours:
        sys.exit(f"{what}: missing {sorted(wanted - ours)}, extra {sorted(ours - wanted)}")


def expect_all(what: str, ours: set[str], wanted: set[str]) -> None:
    expect_same(what, ours & wanted, wanted)


def preprocessed(options: argparse.Namespace, header: Path) -> str:
    return run(options.cc, *PEER_FLAGS, "-E", "-dD", "-P", header, "-I", header.parent)


def constants(options: argparse.Namespace, header: Path) -> set[str]:
    """The macros without parameters, and the enumerators except those of MPICH's QMPI."""
    text = preprocessed(options, header)
    names = set(re.findall(r"^#define (MPI_[A-Z0-9_]+) ", text, re.MULTILINE))
    for body in re.findall(r"\benum\b(?! QMPI)[^{;]*\{([^}]*)\}", text):
        names.update(re.findall(r"\bMPI_[A-Z0-9_]+", body))
    return names - NOT_CONSTANTS


def check_dialects(options: argparse.Namespace) -> None:
    uses = "".join(f"(void){name};" for name in sorted(constants(options, options.header)))
    source = f'#include "{options.header}"\nint main(void) {{ {uses} return 0; }}\n'
    for dialect in ("c89", "c99", "c17", "c++98", "c++11", "c++20"):
        compiler, language = (options.cxx, "c++") if "++" in dialect else (options.cc, "c")
        flags = ["-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", f"-std={dialect}"]
        run(compiler, *flags, "-x", language, "-", source=source)


@dataclass(frozen=True)
class Symbol:
    letter: str  # nm's, for its type
    size: int


def symbols(binary: Path, which: str) -> dict[str, Symbol]:
    rows = (line.split() for line in run("nm", "-D", which, "--format=posix", binary).splitlines())
    return {row[0]: Symbol(row[1], int(row[3], 16) if len(row) > 3 else 0) for row in rows}


def check_exports(options: argparse.Namespace) -> None:
    header = options.header.read_text()
    standard = {name for name in PROTOTYPE.findall(header) if name.startswith("MPI")}
    data = set(re.findall(r"^extern .*?(\w+)(?:\[\d+\])?;$", header, re.MULTILINE))
    library = symbols(options.library, "--defined-only")

    def of_type(letters: str) -> set[str]:
        return {name for name, symbol in library.items() if symbol.letter in letters}

    expect_all("weak functions", of_type("W"), standard)
    expect_all("strong functions", of_type("T"), {f"P{name}" for name in standard})
    served = {name for name in of_type("WT") if f"missive_unserved_{name}" not in library}
    expect_same(
        "functions in the header",
        {name for name in served if name.startswith("MPI_")},
        {name for name in standard if name.startswith("MPI_")},
    )
    expect_same("data", set(library) - of_type("WT"), data)
    called = {name for caller in options.callers for name in symbols(caller, "--undefined-only")}
    expect_all("functions that the tests call", called, standard)


def check_symbols(options: argparse.Namespace) -> None:
    """We export all that the real library does of the standard, its extensions and its handles."""
    reference = REFERENCES[options.reference]
    theirs = symbols(cached(reference.library), "--defined-only")
    ours = symbols(options.library, "--defined-only")
    # Functions in capitals are Fortran's, which another library has.
    functions = {name for name in theirs if re.fullmatch(r"P?MPIX?_[A-Z]\w*[a-z]\w*", name)}
    header = preprocessed(options, cached(reference.header))
    behind_constants = re.findall(r"^#define MPI_\w+ (.*)", header, re.MULTILINE)
    variables = re.findall(r"\bextern\b[^;({]*\b(MPI_\w+) *(?:__attr[^;]*)?;", header)
    reachable = {*re.findall(r"\w+", " ".join(behind_constants)), *variables}
    wanted = {name for name in functions if not name.endswith(("_f", "_f08"))}
    wanted |= theirs.keys() & reachable
    expect_all("symbols", set(ours), wanted)

    def sizes(library: dict[str, Symbol]) -> set[str]:
        return {f"{name}: {library[name].size}" for name in wanted if theirs[name].letter in "BDR"}

    if sizes(theirs):
        expect_same("sizes of objects", sizes(ours), sizes(theirs))


def shown(options: argparse.Namespace, header: Path, expressions: list[str]) -> set[str]:
    """The type and the value of each expression, in a program that includes `header`."""
    source = (Path(__file__).parent / "show_constant.hpp").read_text() + "int main() {\n"
    source = source.replace("<mpi.h>", f'"{header}"')
    source += "".join(f'show("{text}", {text});\n' for text in expressions) + "}\n"
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "constants"
        flags = (*PEER_FLAGS, "-std=c++20", "-I", header.parent, "-o", program)
        link = (options.library, "-Xlinker", f"-rpath={options.library.parent}")
        run(options.cxx, *flags, "-x", "c++", "-", "-x", "none", *link, source=source)
        return set(run(program).splitlines())


def check_header(options: argparse.Namespace) -> None:
    reference = REFERENCES[options.reference]
    theirs = cached(reference.header)
    their_words = set(re.findall(r"\w+", preprocessed(options, theirs)))
    header = options.header.read_text()

    names = constants(options, theirs)
    expect_all("constants", constants(options, options.header), names)
    extensions = set(re.findall(r"^#define ((?:MPIX|OMPI)_\w+)", header, re.MULTILINE))
    expressions = sorted(names | (extensions & their_words))
    public_fields = ("MPI_SOURCE", "MPI_TAG", "MPI_ERROR")
    expressions += [f"offsetof(MPI_Status, {field})" for field in reference.hidden_status_fields]
    for structure in sorted({"MPI_Status", "MPI_F08_status"} & their_words):
        expressions += [f"offsetof({structure}, {field})" for field in public_fields]
        expressions += [f"sizeof({structure})", f"alignof({structure})"]
    expect_same(
        "values and types",
        shown(options, options.header, expressions),
        shown(options, theirs, expressions),
    )

    # C lets a declaration be repeated only with the same type.
    repeated = [
        line
        for line in re.findall(
            r"^(?:typedef (?!enum)|extern |\w+ P?MPIX?_).*;$", header, re.MULTILINE
        )
        if set(re.findall(r"\bP?MPIX?_\w+", line)) <= their_words
        and not any(part in line for part in reference.declares_otherwise)
    ]
    macros = re.findall(r"^#define (P?MPI_\w+)\(", preprocessed(options, theirs), re.MULTILINE)
    lines = [f'#include "{theirs}"', *(f"#undef {name}" for name in macros), *repeated]
    flags = (*PEER_FLAGS, "-std=c17", "-fsyntax-only", "-I", theirs.parent)
    run(options.cc, *flags, "-x", "c", "-", source="\n".join(lines))


def check_fortran_handles(options: argparse.Namespace) -> None:
    """Open MPI's mpif.h fixes the number of each predefined handle."""
    theirs = cached(REFERENCES[options.reference].header).with_name("mpif-handles.h")
    numbers = dict(re.findall(r"parameter \((\w+)=(\d+)\)", theirs.read_text()))
    types = dict(re.findall(r"#define (\w+) \(\(MPI_(\w+)\)", options.header.read_text()))
    calls = {
        f"MPI_{types[name]}_c2f({name})".replace("Datatype", "Type"): number
        for name, number in numbers.items()
    }
    expect_same(
        "numbers",
        shown(options, options.header, list(calls)),
        {f"{call}: i = {number}" for call, number in calls.items()},
    )


def main() -> None:
    checks = {
        "dialects": check_dialects,
        "exports": check_exports,
        "header": check_header,
        "symbols": check_symbols,
        "fortran_handles": check_fortran_handles,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    parser.add_argument("--reference", choices=REFERENCES, required=True)
    for option in ("--cc", "--cxx", "--header", "--library"):
        parser.add_argument(option, type=Path, required=True)
    parser.add_argument("--callers", type=Path, nargs="+", required=True)
    options = parser.parse_args()
    checks[options.check](options)


if __name__ == "__main__":
    main()
