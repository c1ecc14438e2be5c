"""What the tests that run inside a test bed share."""

import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import NoReturn

from jobs import BUILD, SOURCE, JobTest, Result, Word, main, run

PROBE_ACTIONS = ("locate", "exchange=99", "leave")


class BedTest(JobTest):
    def hosts_of(self, result: Result) -> list[str]:
        """Each rank's host, from `job_probe locate`. Checks that they are all one job."""
        rows = sorted((line.split() for line in self.lines(result)), key=lambda row: int(row[0]))
        hosts = [row[1] for row in rows]
        places = [[str(rank), str(hosts[:rank].count(host))] for rank, host in enumerate(hosts)]
        self.assertEqual([[row[0], row[2]] for row in rows], places)
        self.assertEqual(len({row[3] for row in rows}), 1)
        return hosts

    def assert_mpi_suite_passes(self, *launcher: Word) -> None:
        # Its files must be where all hosts see them.
        with tempfile.TemporaryDirectory(dir=BUILD) as shared:
            suite = ("-x", f"TMPDIR={shared}", BUILD / "tests/mpi/test_mpi", "--abort")
            self.output(run(*launcher, *suite))

    def leftovers(self, host: str) -> str:
        """The processes of any job on one of the ssh hosts."""
        ours = "mpiexec|missive-keeper|(job|mpi|dynamic|network)_probe|sleep"
        return self.output(run("ssh", host, f"pgrep -a -x -r R,S,D,T '{ours}' || true"))


def main_inside(bed: str, *arguments: str) -> NoReturn:
    """Runs a module's tests in a test bed, which says itself if it can't run."""
    if os.environ.get("INSIDE_BED"):
        main()
    script = str(SOURCE / "tests/testbeds" / bed)
    module = [sys.executable, "-B", str(Path(sys.argv[0]).resolve()), *sys.argv[1:]]
    os.execve(script, [script, *arguments, *module], {**os.environ, "INSIDE_BED": bed})


def other_libraries(folder: Path) -> dict[str, str]:
    """The environment that gives an MPI program libraries of another wire version."""
    other_version(BUILD / "lib/libmissive.so.0", folder / "lib/libmissive.so.0")
    shutil.copy(BUILD / "lib/libmpi.so.12", folder / "lib")
    return {"LD_LIBRARY_PATH": str(folder / "lib")}


def other_version(original: Path, copy: Path) -> Path:
    """Copies a program or a library, as if it had been built with another wire version."""
    data = original.read_bytes()
    assert b"(wire protocol " in data
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_bytes(data.replace(b"(wire protocol ", b"(OLD! protocol "))
    copy.chmod(0o755)
    return copy
