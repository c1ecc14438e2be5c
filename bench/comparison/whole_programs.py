"""Runs prebuilt programs on two ranks, on Missive and on their own MPI in turn."""

import argparse
import contextlib
import json
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

from .launch import adopt_orphans, run_watched
from .libraries import OSU_PROGRAMS, PEERS, ROOT, Library, all_libraries
from .report import table_text
from .table import Job

CACHE = PEERS.parent
ONE_THREAD = ("OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1")


@dataclass(frozen=True)
class Program:
    title: str
    built_for: str
    words: tuple[str | Path, ...]
    # The times that it printed, in a fixed order. None counts the whole run.
    times: Callable[[str], list[float]] | None


def last_of(pattern: str) -> Callable[[str], list[float]]:
    return lambda output: [float(found) for found in re.findall(pattern, output, re.MULTILINE)]


def imb(suite: str, benchmarks: str) -> Program:
    words = (f"{PEERS}/intel/bin/{suite}", *f"-msglog 3:20 -iter 300 {benchmarks}".split())
    # The time follows the size and the repetitions. Of three times, this is the least.
    return Program(suite, "intel", words, last_of(r"^ +[1-9]\d* +\d+ +(\d+\.\d+)"))


def osu(name: str) -> Program:
    words = (OSU_PROGRAMS / name, "-m", "8:1048576")
    return Program(Path(name).name, "mvapich", words, last_of(r"^\d+ +([\d.]+)$"))


def in_python(peer: str, *words: str | Path) -> tuple[str | Path, ...]:
    return (CACHE / "apps" / peer / "bin/python", *words)


def programs() -> Iterator[Program]:
    yield imb("IMB-MPI1", "PingPong Sendrecv Exchange Allreduce Reduce Allgather Alltoall Bcast")
    yield imb("IMB-NBC", "Iallreduce_pure Ibcast_pure Iallgather_pure Ialltoall_pure")
    yield imb("IMB-RMA", "Unidir_put Unidir_get Bidir_put Accumulate")
    for name in "pt2pt/osu_latency", "collective/osu_allreduce", "one-sided/osu_put_latency":
        yield osu(name)
    solver = (ROOT / "tests/apps/programs/with_petsc4py.py", "-points", "300", "-ksp_type", "cg")
    for peer in "mpich", "openmpi":
        yield Program(
            "PETSc, conjugate gradients",
            peer,
            in_python(peer, *solver, "-pc_type", "jacobi"),
            lambda output: [json.loads(output)["seconds"]],
        )
        for title, options in ("buffers", ()), ("pickles", ("--pickle",)):
            words = in_python(peer, "-m", "mpi4py.bench", "pingpong", "-n", "1048576", *options)
            times = last_of(r"^ *\d+ +[\d.]+ +\| +([\d.e+-]+)")
            yield Program(f"mpi4py ping-pong, {title}", peer, words, times)
    libraries = f"LD_LIBRARY_PATH={PEERS / 'openmpi/lib'}"
    yield Program("HPCC", "openmpi", (libraries, CACHE / "debian/hpcc/usr/bin/hpcc"), None)


def write_hpcc_input() -> None:
    example = (CACHE / "debian/hpcc/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
    Path("hpccinf.txt").write_text(re.sub(r"(?m)^\d+( +Ps)$", r"1\1", example))


def time_once(program: Program, library: Library) -> list[float]:
    options = next(iter(library.settings(Job()).values()))
    launcher = (library.prefix / "bin/mpiexec", *options, "-n", "2", "env", *ONE_THREAD)
    result, output = run_watched([str(word) for word in (*launcher, *program.words)], 120)
    if result.failure:
        raise SystemExit(f"bench/programs: {program.title} on {library.name} {result.failure}")
    return program.times(output) if program.times else [result.seconds]


def compare(program: Program, rounds: int) -> list[str]:
    known = {library.name: library for library in all_libraries(ROOT / "build")}
    pair = (known["missive"], known[program.built_for])
    runs = [[time_once(program, library) for library in pair] for _ in range(rounds)]
    ours, theirs = (
        [median(figure) for figure in zip(*side, strict=True)] for side in zip(*runs, strict=True)
    )
    # OSU and IMB print the shortest times as zero.
    ratios = [other / own for own, other in zip(ours, theirs, strict=True) if own and other]
    figures = (geometric_mean(ratios), min(ratios), max(ratios))
    return [program.title, program.built_for, str(len(ratios)), *(f"{x:.2f}" for x in figures)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="runs on each library (default: 3)")
    parser.add_argument("--markdown", action="store_true", help="print a table for the docs")
    options = parser.parse_args()
    for script in "scripts/build", "scripts/install-peers", "tests/apps/install":
        subprocess.run([ROOT / script], check=True, stdout=subprocess.DEVNULL)
    adopt_orphans()
    table = [["program", "built for", "times", "mean ratio", "lowest", "highest"]]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_hpcc_input()
        table += [compare(program, options.rounds) for program in programs()]
    print(table_text(table, options.markdown))
    return 0
