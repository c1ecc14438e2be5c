"""A job that can still go on is never ended."""

import os
import signal
import time
from functools import partial
from pathlib import Path

from catalogue import BUGGY, ON_HOSTS, SLOW, CatalogueTest
from jobs import MPIEXEC, Running, main, missing, run

# A verdict takes about a second, and a notice four.
LONG = 6
SILENT = ("long_computation", "wait_for_input", "computing_thread", "reading_thread")
DOUBTS = {
    "late_thread": "has another thread (slow_programs) that might yet send",
    "thread_woken_by_a_child": "has another thread (slow_programs) that might yet send",
    "thread_woken_by_a_signal": "has a signal handler that might wake another thread",
    "thread_woken_by_a_timer": "has set a timer",
    "waits_for_another_job": "has met another job, which might yet send",
}
WAKING_SIGNALS = {
    "thread_woken_by_a_signal": signal.SIGUSR1,
    "thread_woken_by_a_timer": signal.SIGALRM,
    "waits_for_another_job": signal.SIGUSR1,
}
# The shell is in a network namespace of its own, in which 8 kB take over 5 s.
SLOW_LINK = (
    "ip link set lo up mtu 1500 && tc qdisc add dev lo root tbf rate 16kbit burst 1600 latency 60s"
    ' && exec "$@"'
)


def first_error_line(job: Running) -> str:
    """Unbuffered, so that `finish` gets the rest."""
    assert job.process.stderr
    line = b""
    while not line.endswith(b"\n") and (byte := os.read(job.process.stderr.fileno(), 1)):
        line += byte
    return line.decode()


def seconds_on_cpu(process: int) -> float:
    threads = Path(f"/proc/{process}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


class Patience(CatalogueTest):
    def stays_silent(self, scenario: str, *options: str) -> None:
        job = self.start(MPIEXEC, *options, "-n", 3, SLOW, scenario)
        (process,) = job.read_numbers(1)
        time.sleep(LONG)
        if scenario == "stopped_rank":
            self.await_that(lambda: ") T " in Path(f"/proc/{process}/stat").read_text())
            os.kill(process, signal.SIGCONT)
        result = job.finish()
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def reports_once(self, scenario: str, *options: str) -> None:
        job = self.start(MPIEXEC, "--timeout", 50, *options, "-n", 3, SLOW, scenario)
        (process,) = job.read_numbers(1)
        self.assertIn(f"The job goes on, because rank 0 {DOUBTS[scenario]}.", first_error_line(job))
        before = seconds_on_cpu(process)
        time.sleep(LONG)
        self.assertLess(seconds_on_cpu(process) - before, 0.02 * LONG)
        if scenario in WAKING_SIGNALS:
            assert job.process.stdin
            job.process.stdin.write(b"\n")
            job.process.stdin.flush()
            os.kill(process, WAKING_SIGNALS[scenario])
        result = job.finish()
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stderr, "ranks? 0(-2)?: in MPI_Recv at")
        self.assertNotIn("missive:", result.stderr)

    def survives_a_slow_link(self) -> None:
        isolated = ("unshare", "--user", "--map-root-user", "--net", "sh", "-c", SLOW_LINK, "sh")
        if run(*isolated, "true").returncode != 0:
            missing("a slow link needs network namespaces and tc")
        result = run(*isolated, MPIEXEC, *ON_HOSTS, "-n", 2, SLOW, "one_round_trip")
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def is_left_running(self, policy: str) -> None:
        job = self.start(MPIEXEC, "--on-deadlock", policy, "-n", 2, BUGGY, "wrong_tag")
        if policy == "report":
            self.assertRegex(first_error_line(job), "deadlock: .* The job is left running.")
        time.sleep(LONG)
        job.process.terminate()
        result = job.finish()
        self.assertEqual(result.returncode, 128 + signal.SIGTERM, result.stderr)
        self.assertNotIn("deadlock", result.stderr)

    def test_slow_but_correct_programs(self) -> None:
        cases = [
            *(partial(self.stays_silent, name) for name in (*SILENT, "stopped_rank")),
            partial(self.stays_silent, "stopped_rank", *ON_HOSTS),
            *(partial(self.reports_once, name) for name in DOUBTS),
            partial(self.reports_once, "late_thread", *ON_HOSTS),
            partial(self.survives_a_slow_link),
            partial(self.is_left_running, "report"),
            partial(self.is_left_running, "ignore"),
        ]
        self.all_at_once(lambda case: case(), cases)

    def test_an_unknown_policy_is_refused(self) -> None:
        self.assert_fails(run(MPIEXEC, "--on-deadlock", "x", "true"), 2, "end, report or ignore")


if __name__ == "__main__":
    main()
