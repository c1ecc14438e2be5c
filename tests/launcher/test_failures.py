"""However a job ends, it says why and leaves nothing behind."""

import os
import signal

from jobs import JOB_PROBE, MPIEXEC, JobTest, Word, is_running, main, run

WAITER = (JOB_PROBE, "pid", "flush", "wait")
# The wrapper stays between mpiexec and the rank, and `setsid` takes the rank out of the group.
WRAPPER = ("sh", "-c", 'setsid "$@"; true', "sh")
DEAF = ("sh", "-c", "trap '' TERM; echo $$; exec sleep 100")


class Failures(JobTest):
    def assert_gone(self, processes: list[int]) -> None:
        self.await_that(lambda: not any(map(is_running, processes)))

    def test_a_failing_rank_ends_the_job(self) -> None:
        cases: list[tuple[list[Word], int, str]] = [
            ([JOB_PROBE, "read", "raise=11"], 139, r"killed by signal 11 \(Segmentation fault\)"),
            ([JOB_PROBE, "read", "abort=7"], 7, "aborted the job with code 7: the probe gave up"),
            ([JOB_PROBE, "read", "abort=256"], 1, "aborted the job with code 256"),
            ([JOB_PROBE, "read", "exit=5"], 5, "status 5 without calling MPI_Finalize"),
            ([JOB_PROBE, "read", "exit=0"], 1, "status 0 without calling MPI_Finalize"),
            (["sh", "-c", "read x; exit 4"], 4, "exited with status 4"),
            (["sh", "-c", "read x; exit 0"], 1, "status 0 without calling MPI_Init"),
            (["sh", "-c", '"$0" read exit=6', JOB_PROBE], 6, "status 6 without calling"),
            (["sh", "-c", '"$0" read exit=6; sleep 100', JOB_PROBE], 1, "ended without calling"),
        ]
        for culprit, status, pattern in cases:
            with self.subTest(pattern):
                job = self.start(MPIEXEC, *culprit, ":", *WAITER, ":", *WRAPPER, *WAITER)
                others = job.read_numbers(2)
                self.assert_fails(
                    job.finish(), status, f"(?m)^missive: (127.0.0.2: )?rank 0 .*{pattern}"
                )
                self.assertFalse(any(map(is_running, others)))

    def test_a_rank_that_exits_before_the_others_join(self) -> None:
        result = run(MPIEXEC, "sh", "-c", 'sleep 0.1; exec "$0" wait', JOB_PROBE, ":", "true")
        self.assert_fails(result, 1, "rank 1 exited with status 0 without calling MPI_Init")

    def test_a_rank_that_ignores_sigterm_is_killed(self) -> None:
        job = self.start(MPIEXEC, "sh", "-c", "read x; exit 3", ":", *DEAF)
        (deaf,) = job.read_numbers(1)
        self.assert_fails(job.finish(), 3, "rank 0")
        self.assertFalse(is_running(deaf))

    def test_an_abort_keeps_what_was_printed(self) -> None:
        for launcher in ["env"], [str(MPIEXEC), "-n", "1"]:
            result = run(*launcher, JOB_PROBE, "say=last words", "abort=9")
            self.assert_fails(result, 9, "rank 0 aborted")
            self.assertEqual(result.stdout, "last words\n")

    def test_a_failure_after_finalizing_lets_the_others_finish(self) -> None:
        result = run(
            MPIEXEC, JOB_PROBE, "system=sleep 0.5", "leave", ":", JOB_PROBE, "leave", "exit=3"
        )
        self.assert_fails(result, 3, "rank 1 .*exited with status 3")
        self.assertEqual(result.stdout, "child succeeded\n")

    def test_time_out(self) -> None:
        result = run(MPIEXEC, "--timeout", 1, "-n", 2, *WAITER)
        self.assert_fails(result, 124, "time-out of 1 s")
        self.assertFalse(any(is_running(int(line)) for line in result.stdout.split()))

    def test_signals_reach_the_ranks_handlers(self) -> None:
        script = (
            "trap 'echo 10' USR1; trap 'echo bye; exit' TERM; echo 0; while :; do sleep 0.05; done"
        )
        job = self.start(MPIEXEC, "-n", 2, "sh", "-c", script)
        job.read_numbers(2)
        job.process.send_signal(signal.SIGUSR1)
        self.assertEqual(job.read_numbers(2), [10, 10])
        job.process.terminate()
        result = job.finish()
        self.assert_fails(result, 143, r"ended by signal 15 \(Terminated\)")
        self.assertEqual(result.stdout, "bye\nbye\n")

    def test_nothing_survives_sigkill_of_the_launcher(self) -> None:
        job = self.start(MPIEXEC, *WAITER, ":", *WRAPPER, *WAITER, ":", *DEAF, ":", *WRAPPER, *DEAF)
        ranks = job.read_numbers(4)
        job.process.kill()
        self.assert_gone(ranks)

    def test_ranks_die_even_if_their_keeper_is_killed_too(self) -> None:
        job = self.start(MPIEXEC, *WRAPPER, *WAITER, ":", "setsid", *DEAF)
        ranks = job.read_numbers(2)
        os.killpg(job.process.pid, signal.SIGKILL)
        self.assert_gone(ranks)


if __name__ == "__main__":
    main()
