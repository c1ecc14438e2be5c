"""Actors in jobs of real processes, alone and beside MPI."""

from jobs import BUILD, MPIEXEC, JobTest, Result, main, run

PROBE = BUILD / "tests/actors/actor_probe"


def probe(*words: str, ranks: int = 2) -> Result:
    return run(MPIEXEC, "-n", ranks, PROBE, *words)


class Jobs(JobTest):
    def test_mpi_and_actors_start_and_end_in_any_order(self) -> None:
        for order in "MAam", "MAma", "AMma", "AMam", "MAaAam", "MmAa", "AaMm", "AaAa":
            with self.subTest(order):
                self.output(probe("order", order, ranks=3))

    def test_a_reduction_function_runs_where_the_thread_level_allows(self) -> None:
        self.assertEqual(self.lines(probe("reduce", "funneled")), ["the main thread"])
        self.assertEqual(self.lines(probe("reduce", "multiple")), ["another thread"])

    def test_a_refused_job_does_no_harm(self) -> None:
        self.assertEqual(self.output(probe("refusals")), "")

    def test_the_launchers_own_libraries_are_used(self) -> None:
        for name in "libmissive.so.0", "libmissive_actors.so.0":
            (self.folder / name).write_text("of another installation")
        command = ("env", f"LD_LIBRARY_PATH={self.folder}", PROBE, "order", "AaMm")
        self.output(run(MPIEXEC, "-n", 2, *command))

    def test_a_gigabyte_for_a_late_receiver_takes_little_memory(self) -> None:
        peaks = [int(line) for line in self.lines(probe("flood"))]
        self.assertEqual(len(peaks), 2)
        self.assertLess(max(peaks), 100, "MiB")

    def test_idle_threads_sleep(self) -> None:
        for line in self.lines(probe("idle")):
            wakeups, milliseconds = map(int, line.split())
            self.assertLess(wakeups, 20)
            self.assertLess(milliseconds, 50)

    def test_aout_prints(self) -> None:
        self.assertEqual(self.lines(probe("print")), ["rank 0", "rank 1"])

    def test_a_mistake_ends_the_job_and_is_named(self) -> None:
        for mistake, pattern in {
            "no_threads": "from 1 to 4096 threads, not 0",
            "second_job": "already has one",
            "out_of_step": "out of step: rank . is in (wait_for_quiescence|the job's destructor)",
            "handler_throws": "rank 0: the handler of mailbox<int> failed: thrown by the handler",
            "main_throws": "thrown by main",
        }.items():
            with self.subTest(mistake):
                result = probe("mistake", mistake)
                self.assertRegex(result.stderr, pattern)
                self.assertIn(result.returncode, (1, 3))


if __name__ == "__main__":
    main()
