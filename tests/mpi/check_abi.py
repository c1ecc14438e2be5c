"""Checks mpi.h and the library's symbols against the C dialects, the tests and MPICH's header."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

SKIPPED = 77
PROTOTYPE = re.compile(r"^\w+ (P?MPIX?_\w+)\(.*\);$", re.MULTILINE)
STATUS_FIELDS = ["count_lo", "count_hi_and_cancelled", "MPI_SOURCE", "MPI_TAG", "MPI_ERROR"]
# MPICH's header has these for its own use.
NOT_CONSTANTS = {"MPI_INCLUDED", "MPI_FILE_DEFINED", "MPI_PROTO_H_INCLUDED"}


def run(*command: str | Path, source: str = "") -> str:
    return subprocess.run(
        command, input=source, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def expect_same(what: str, ours: set[str], wanted: set[str]) -> None:
    if ours != wanted or not ours:
        sys.exit(f"{what}: missing {sorted(wanted - ours)}, extra {sorted(ours - wanted)}")


def constants(options: argparse.Namespace, include: Path) -> set[str]:
    """The macros without parameters, and the enumerators except those of MPICH's QMPI."""
    text = run(options.cc, "-E", "-dD", "-P", include / "mpi.h", "-I", include)
    names = set(re.findall(r"^#define (MPI_[A-Z0-9_]+) ", text, re.MULTILINE))
    for body in re.findall(r"\benum\b(?! QMPI)[^{;]*\{([^}]*)\}", text):
        names.update(re.findall(r"\bMPI_[A-Z0-9_]+", body))
    return names - NOT_CONSTANTS


def check_dialects(options: argparse.Namespace) -> None:
    uses = "".join(f"(void){name};" for name in sorted(constants(options, options.include)))
    source = f"#include <mpi.h>\nint main(void) {{ {uses} return 0; }}\n"
    for dialect in ("c89", "c99", "c17", "c++98", "c++11", "c++20"):
        compiler, language = (options.cxx, "c++") if "++" in dialect else (options.cc, "c")
        flags = ["-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", f"-std={dialect}"]
        run(compiler, *flags, "-I", options.include, "-x", language, "-", source=source)


def symbols(binary: Path) -> dict[str, str]:
    """Each dynamic symbol with nm's letter for its type."""
    rows = (line.split() for line in run("nm", "-D", "--format=posix", binary).splitlines())
    return {row[0]: row[1] for row in rows}


def check_exports(options: argparse.Namespace) -> None:
    header = (options.include / "mpi.h").read_text()
    declared = set(PROTOTYPE.findall(header))
    standard = {name for name in declared if name.startswith("MPI")}
    data = set(re.findall(r"^extern .*?(\w+);$", header, re.MULTILINE))
    library = symbols(options.library)

    def of_type(letters: str) -> set[str]:
        return {name for name, letter in library.items() if letter in letters}

    expect_same("weak functions", of_type("W"), standard)
    expect_same(
        "strong functions", of_type("T"), {f"P{name}" for name in standard} | {"MPIR_Dup_fn"}
    )
    expect_same("data", set(library) - of_type("WTUw"), data)
    called = {name for caller in options.callers for name in symbols(caller)}
    expect_same("functions that the tests call", called & standard, standard)


def check_mpich(options: argparse.Namespace) -> None:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    theirs = cache / "missive/peers/mpich/include"
    if not (theirs / "mpi.h").exists():
        print("MPICH is not installed; run `scripts/install-peers mpich`.")
        sys.exit(1 if os.environ.get("CI") == "true" else SKIPPED)

    names = constants(options, theirs)
    expect_same("constants", constants(options, options.include), names)
    header = (options.include / "mpi.h").read_text()
    expressions = sorted(names | set(re.findall(r"^#define (MPIX_\w+)", header, re.MULTILINE)))
    for structure in ("MPI_Status", "MPI_F08_status"):
        expressions += [f"offsetof({structure}, {field})" for field in STATUS_FIELDS]
        expressions += [f"sizeof({structure})", f"alignof({structure})"]
    source = (Path(__file__).parent / "show_constant.hpp").read_text() + "int main() {\n"
    source += "".join(f'show("{text}", {text});\n' for text in expressions) + "}\n"

    def shown_with(include: Path) -> set[str]:
        with tempfile.TemporaryDirectory() as folder:
            program = Path(folder) / "constants"
            run(
                options.cxx,
                "-w",
                "-std=c++20",
                "-I",
                include,
                "-o",
                program,
                "-x",
                "c++",
                "-",
                source=source,
            )
            return set(run(program).splitlines())

    expect_same("values and types", shown_with(options.include), shown_with(theirs))

    # C lets a declaration be repeated only with the same type.
    repeated = re.findall(r"^(?:typedef (?!enum)|extern |\w+ P?MPIX?_).*;$", header, re.MULTILINE)
    run(
        options.cc,
        "-std=c17",
        "-fsyntax-only",
        "-I",
        theirs,
        "-x",
        "c",
        "-",
        source="\n".join(["#include <mpi.h>", *repeated]),
    )


def main() -> None:
    checks = {"dialects": check_dialects, "exports": check_exports, "mpich": check_mpich}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    for option in ("--cc", "--cxx", "--include", "--library"):
        parser.add_argument(option, type=Path, required=True)
    parser.add_argument("--callers", type=Path, nargs="+", required=True)
    options = parser.parse_args()
    checks[options.check](options)


if __name__ == "__main__":
    main()
