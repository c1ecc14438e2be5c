"""Runs the benchmark program once, and reads what it printed."""

import contextlib
import ctypes
import os
import re
import select
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from .libraries import Library
from .table import Job


class Sample(NamedTuple):
    """In microseconds. The hops are 0 where they can't be probed."""

    time: float
    hop_before: float = 0
    hop_after: float = 0


@dataclass
class Launch:
    seconds: float
    failure: str  # empty if the job ended well
    version: str = ""  # empty unless the right library started the right number of ranks
    samples: dict[str, list[Sample]] = field(default_factory=dict)
    data_right: dict[str, bool] = field(default_factory=dict)  # of each row that finished


def ends_within(process: subprocess.Popen[bytes], seconds: float) -> bool:
    # Popen.wait polls when it has a time-out, which would blur the time of a short job.
    descriptor = os.pidfd_open(process.pid)
    try:
        return bool(select.select([descriptor], [], [], seconds)[0])
    finally:
        os.close(descriptor)


def stop(process: subprocess.Popen[bytes]) -> None:
    """Asks first, because only the launcher knows ranks that left its process group."""
    process.terminate()
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(3)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def adopt_orphans() -> None:
    """A peer's failed launcher may leave ranks spinning, which would spoil all later samples."""
    set_child_subreaper = 36
    ctypes.CDLL(None).prctl(set_child_subreaper, 1, 0, 0, 0)


def end_orphans() -> None:
    while orphans := Path("/proc/thread-self/children").read_text().split():
        for orphan in map(int, orphans):
            os.kill(orphan, signal.SIGKILL)
            os.waitpid(orphan, 0)


def run_watched(command: list[str], patience: float) -> tuple[Launch, str]:
    """Runs `command` until it ends or has printed nothing for `patience` seconds."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, process_group=0
        )
        ended, printed = False, -1
        try:
            while not ended and printed < (size := os.fstat(output.fileno()).st_size):
                printed = size
                ended = ends_within(process, patience)
        finally:
            seconds = time.perf_counter() - start
            if not ended:
                stop(process)
        status = process.wait()
        end_orphans()
        output.seek(0)
        errors.seek(0)
        failure = ""
        if not ended:
            failure = f"timed out after {patience:g} s"
        elif status != 0:
            message = " ".join(errors.read().decode(errors="replace").split())
            failure = f"failed with status {status}: {message.strip('-= ')[:300]}".rstrip(": ")
        return Launch(seconds, failure), output.read().decode(errors="replace")


def command_for(library: Library, options: list[str], job: Job, names: list[str]) -> list[str]:
    command = [str(library.prefix / "bin/mpiexec"), *options, "-n", str(job.ranks)]
    if job.osu:
        return command + library.osu_command(*names)
    if job.python:
        command += library.python_environment()
    command.append(str(library.program_for(job)))
    if job.crowded:
        cores = ",".join(str(core) for core in sorted(os.sched_getaffinity(0))[:2])
        command = ["taskset", "-c", cores, *command]
    if not job.whole:
        command += ["--raw", f"--samples={job.samples}", f"--milliseconds={job.milliseconds}"]
        command += names
    return command


def launch_osu(command: list[str], name: str, patience: float) -> Launch:
    """The figure follows the size. The program doesn't check its data."""
    result, output = run_watched(command, patience)
    if figure := re.search(r"^\d+ +([\d.]+)$", output, re.MULTILINE):
        result.samples[name] = [Sample(float(figure[1]))]
        result.data_right[name] = True
        # osu_latency_mt never calls MPI_Finalize, which some launchers count as a failure.
        result.failure = ""
    else:
        result.failure = result.failure or "printed no figure"
    return result


def launch(library: Library, command: list[str], job: Job, patience: float) -> Launch:
    result, output = run_watched(command, patience)
    version, ranks = "", ""
    for line in output.splitlines():
        match line.split("\t"):
            case ["library", text]:
                version = " ".join(text.split())
            case ["ranks", text]:
                ranks = text
            case ["sample", name, taken, before, after]:
                hops = (float(before), float(after)) if job.probed else (0, 0)
                result.samples.setdefault(name, []).append(Sample(float(taken), *hops))
            case [("right" | "wrong") as verdict, name]:
                result.data_right[name] = verdict == "right"
    if library.signature in version and ranks == str(job.ranks):
        result.version = version
        return result
    if version:
        return Launch(result.seconds, f"ran as {ranks} rank(s) of '{version}'")
    return Launch(result.seconds, result.failure or "printed nothing")
