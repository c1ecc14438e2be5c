"""What the tests that start whole jobs share."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, NoReturn

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BUILD_FOLDER", SOURCE / "build")).resolve()
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "missive"
MPIEXEC = BUILD / "bin/mpiexec"
MISSIVE = BUILD / "bin/missive"
MPICC = BUILD / "bin/mpicc"
JOB_PROBE = BUILD / "tests/launcher/job_probe"
MPI_PROBE = BUILD / "tests/launcher/mpi_probe"
NETWORK_PROBE = BUILD / "tests/tcp/network_probe"
MPI_PROBE_SOURCE = SOURCE / "tests/launcher/mpi_probe.c"

NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
AS_ORDINARY_USER = NOBODY if os.geteuid() == 0 else []

TIME_LIMIT = int(os.environ.get("TEST_TIME_LIMIT", "60"))
Word = str | int | Path
Result = subprocess.CompletedProcess[str]


def run(
    *command: Word,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    stdin: str = "",
) -> Result:
    """Runs a command to its end, with `env` added to the environment."""
    return subprocess.run(
        [str(word) for word in command],
        env={**os.environ, **(env or {})},
        cwd=cwd,
        input=stdin,
        capture_output=True,
        text=True,
        timeout=TIME_LIMIT,
    )


def missing(reason: str) -> NoReturn:
    """Skips the test, except in CI, which must have all that the tests need."""
    if os.environ.get("CI") == "true":
        raise AssertionError(reason)
    raise unittest.SkipTest(reason)


def cached(path: str) -> Path:
    """A file that scripts/test installs where it can."""
    if not (CACHE / path).exists():
        missing(f"{CACHE / path} is missing: scripts/test installs it, if it finds micromamba")
    return CACHE / path


def hydra(peer: str, *words: Word) -> Result:
    root = cached(f"peers/{peer}")
    launcher = (root / "bin/mpiexec.hydra", "-launcher", "fork", "-hosts", "127.0.0.1")
    return run(*launcher, *words, env={"I_MPI_ROOT": str(root), "I_MPI_FABRICS": "shm"})


def is_running(process: int) -> bool:
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Running:
    """A command in a session of its own, whose output the test reads as it comes."""

    def __init__(self, *command: Word) -> None:
        self.process = subprocess.Popen(
            [str(word) for word in command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        assert self.process.stdout
        self.output: IO[bytes] = self.process.stdout

    def read_numbers(self, count: int) -> list[int]:
        return [int(self.output.readline()) for _ in range(count)]

    def finish(self, stdin: bytes = b"") -> Result:
        output, errors = self.process.communicate(stdin, TIME_LIMIT)
        return Result(self.process.args, self.process.returncode, output.decode(), errors.decode())

    def close(self) -> None:
        with self.process:
            if self.process.poll() is None:
                os.killpg(self.process.pid, signal.SIGKILL)


class JobTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="missive test ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()

    def start(self, *command: Word) -> Running:
        running = Running(*command)
        self.addCleanup(running.close)
        return running

    def run_as_ordinary_user(self, *command: Word) -> Result:
        """Runs beside copies of bin, lib and mpi_probe: that user may not reach the build."""
        if not (self.folder / "bin").exists():
            for part in "bin", "lib":
                shutil.copytree(BUILD / part, self.folder / part, symlinks=True)
            shutil.copy(MPI_PROBE, self.folder)
            self.folder.chmod(0o755)
        env = {"LD_LIBRARY_PATH": str(self.folder / "lib")}
        return run(*AS_ORDINARY_USER, *command, cwd=self.folder, env=env)

    def output(self, result: Result) -> str:
        """What a command that must succeed printed."""
        self.assertEqual(result.returncode, 0, f"{result.args}\n{result.stdout}{result.stderr}")
        return result.stdout

    def lines(self, result: Result) -> list[str]:
        return sorted(self.output(result).splitlines())

    def assert_fails(self, result: Result, status: int, pattern: str) -> None:
        self.assertRegex(result.stderr, pattern)
        self.assertEqual(result.returncode, status, result.stderr)

    def await_that(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + TIME_LIMIT
        while not condition():
            self.assertLess(time.monotonic(), deadline, "waited in vain")
            time.sleep(0.01)

    def assert_ran_on_missive(self, result: Result, ranks: int, prefix: Path = BUILD) -> None:
        """Checks the report of `mpi_probe hello`."""
        # Not by whole lines: gdb writes its own in pieces, to the same pipe as its program.
        reports = sorted(re.findall(r"rank \d+ of \d+ on .*", self.output(result)))
        library = (prefix / "lib/libmpi.so.12").resolve()
        self.assertEqual(reports, [f"rank {rank} of {ranks} on {library}" for rank in range(ranks)])


def main() -> NoReturn:
    """Runs a module's tests. ctest shows it as skipped if any of them was."""
    if not os.environ.get("INSIDE_BED"):
        # Jobs that pretend to have several hosts must stay off this machine's real network.
        os.environ["MISSIVE_INTERFACES"] = "lo"
    result = unittest.main(exit=False, verbosity=2).result
    sys.exit(1 if not result.wasSuccessful() else 77 if result.skipped else 0)
