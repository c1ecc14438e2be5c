"""Builds Missive, installs the peers, and compiles the benchmark program for each."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from .libraries import ROOT, Library, all_libraries
from .table import Row

SOURCES = ROOT / "bench/rows"
FLAGS = ("-std=c++20", "-O2", "-pthread", "-DMPICH_SKIP_MPICXX", "-DOMPI_SKIP_MPICXX")
FORTRAN_FLAGS = ("-O2", "-shared", "-fPIC", "-w", "-fallow-argument-mismatch")


def install(libraries: list[Library], rows: list[Row]) -> None:
    if any(not library.is_foreign for library in libraries):
        subprocess.run([ROOT / "scripts/build"], check=True, stdout=sys.stderr)
    if any(row.job.osu for row in rows) or any(library.is_foreign for library in libraries):
        subprocess.run([ROOT / "scripts/install-peers"], check=True, stdout=sys.stderr)
    if any(row.job.python for row in rows):
        subprocess.run([ROOT / "tests/apps/install"], check=True, stdout=sys.stderr)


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


def compile_fortran_loops(library: Library) -> None:
    lib = library.prefix / "lib"
    command = ["gfortran", *FORTRAN_FLAGS, f"-I{library.headers}", f"-L{lib}", f"-Wl,-rpath={lib}"]
    command += ["-DHEADER", "-DLOOPS=in_header"]
    command += [str(ROOT / "bench/fortran/loops.F90"), f"-l{library.fortran_library}"]
    subprocess.run([*command, "-o", library.program.with_name("loops.so")], check=True)


def compile_programs(libraries: list[Library], rows: list[Row]) -> None:
    own = [library for library in libraries if not library.is_stock_caf]
    abis = {f"missive-{row.job.abi}" for row in rows}
    others = [
        other
        for library in own
        if not library.is_peer
        for other in all_libraries(library.prefix)
        if other.name in abis and other not in own
    ]
    with ThreadPoolExecutor() as pool:
        list(pool.map(compile_program, own + others))
        if any(row.name.startswith("fortran_") for row in rows):
            list(pool.map(compile_fortran_loops, (each for each in own if not each.is_other_abi)))
