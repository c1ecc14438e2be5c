"""Builds Missive, installs the peers, and compiles the benchmark program for each."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from .libraries import ROOT, Library

SOURCES = ROOT / "bench/rows"
FLAGS = ("-std=c++20", "-O2", "-pthread", "-DMPICH_SKIP_MPICXX", "-DOMPI_SKIP_MPICXX")


def install(libraries: list[Library], needs_osu: bool) -> None:
    if any(not library.is_peer for library in libraries):
        subprocess.run([ROOT / "scripts/build"], check=True, stdout=sys.stderr)
    if needs_osu or any(library.is_peer for library in libraries):
        subprocess.run([ROOT / "scripts/install-peers"], check=True, stdout=sys.stderr)


def compile_program(library: Library) -> None:
    """Does nothing if the program is newer than its sources and was made by the same command."""
    folder = library.program.parent
    unit = folder / "rows.cpp"
    command = [library.compiler, *FLAGS, f"-I{ROOT}", str(unit), "-o", str(library.program)]
    if library.is_peer:
        lib = str(library.prefix / "lib")
        command += [f"-I{library.headers}", f"-L{lib}", "-Xlinker", f"-rpath={lib}"]
        command.append(f"-l:{library.file}")
    # As one translation unit, the program compiles several times faster.
    includes = (f'#include "bench/rows/{path.name}"\n' for path in sorted(SOURCES.glob("*.cpp")))
    text = f"// {command}\n{''.join(includes)}"
    folder.mkdir(parents=True, exist_ok=True)
    if not unit.exists() or unit.read_text() != text:
        unit.write_text(text)
    inputs = [unit, *SOURCES.iterdir(), library.headers / "mpi.h"]
    newest = max(path.stat().st_mtime for path in inputs)
    if not library.program.exists() or library.program.stat().st_mtime < newest:
        print(f"compiling {library.program}", file=sys.stderr)
        subprocess.run(command, check=True)


def compile_programs(libraries: list[Library]) -> None:
    with ThreadPoolExecutor() as pool:
        list(pool.map(compile_program, (each for each in libraries if not each.is_stock_caf)))
