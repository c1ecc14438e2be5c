"""What the survivors can do, with mpiexec --survive."""

from jobs import BUILD, MPIEXEC, JobTest, main, run

RECOVERING = BUILD / "tests/survival/recovering"
SURVIVE = (MPIEXEC, "--timeout", 20, "--survive")
LAUNCHERS = (
    (*SURVIVE, "-n", 4),
    ("env", "MISSIVE_TRANSPORTS=tcp", *SURVIVE, "-n", 4),
    (*SURVIVE, "--launcher", "fork", "-H", "a:2,b:2", "-n", 4),
)


class Recovery(JobTest):
    def test_the_ulfm_calls(self) -> None:
        for launcher in LAUNCHERS:
            for scenario in (
                "calls_that_need_the_dead_fail",
                "the_living_still_talk",
                "last_words_arrive",
                "the_failed_group_names_the_dead",
                "a_wildcard_resumes_when_acknowledged",
                "all_agree",
                "shrinking_closes_ranks",
            ):
                with self.subTest(scenario, launcher=launcher):
                    result = run(*launcher, RECOVERING, scenario)
                    self.assert_fails(result, 0, "rank 3 .*signal 9.*The job goes on without it")

    def test_revoking_needs_no_option(self) -> None:
        for launcher in *LAUNCHERS, (MPIEXEC, "--timeout", 20, "-n", 4):
            for scenario in "revoking_wakes_all", "revoking_ends_a_long_queue_of_collectives":
                result = run(*launcher, RECOVERING, scenario)
                self.assertEqual(self.output(result) + result.stderr, "")

    def test_errors_stay_fatal_by_default(self) -> None:
        result = run(*SURVIVE, "-n", 3, RECOVERING, "errors_stay_fatal_by_default")
        self.assertRegex(result.stderr, "MPI_Recv on rank [01]: .*died.*MPIX_ERR_PROC_FAILED")
        self.assertNotIn(result.returncode, (0, 124))

    def test_a_job_that_loses_every_rank_fails(self) -> None:
        result = run(*SURVIVE, "-n", 3, "sh", "-c", "exit 7")
        self.assert_fails(result, 7, "and no rank is left")

    def test_the_ulfm_example(self) -> None:
        for launcher in LAUNCHERS:
            for victims in (), (0,), (3, 1), (1, 2, 0):
                result = run(*launcher, BUILD / "examples/resilient_sum", *victims)
                answer = f"148933 primes, with {4 - len(victims)} ranks left: correct\n"
                self.assertEqual(self.output(result), answer)

    def test_the_task_farm(self) -> None:
        for launcher in LAUNCHERS:
            for victim in 1, 3:
                output = self.output(run(*launcher, BUILD / "examples/actors/task_farm", victim))
                self.assertIn(f"a worker was lost with rank {victim}", output)
                self.assertIn("664579", output)


if __name__ == "__main__":
    main()
