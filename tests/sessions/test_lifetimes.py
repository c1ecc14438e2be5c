"""Sessions before, beside and after MPI_Init, which ranks needn't have the same number of."""

from collections.abc import Callable
from functools import partial

from jobs import BUILD, MPIEXEC, JobTest, Result, Word, hydra, main, run

PROBE = BUILD / "tests/sessions/session_probe"
ROUND = "open connect sum close"
OVER_TCP = ("env", "MISSIVE_TRANSPORTS=tcp")


def job(launch: Callable[..., Result], *ranks: str, wrapper: tuple[str, ...] = ()) -> Result:
    """Runs a rank for each list of steps."""
    words: list[Word] = []
    for steps in ranks:
        words += [":", "-n", 1, *wrapper, PROBE, *steps.split()]
    return launch(*words[1:])


under_mpiexec = partial(job, partial(run, MPIEXEC))
under_hydra = partial(job, partial(hydra, "mpich"))


class Lifetimes(JobTest):
    def check_orders(self, launch: Callable[..., Result]) -> None:
        for ranks, expected in (
            ([f"{ROUND} {ROUND}"] * 3, ["sum 3"] * 2),
            ([f"{ROUND} init world finalize"] * 2, ["sum 2"]),
            ([f"init finalize {ROUND}"] * 3, ["sum 3"]),
            (["open connect init finalize sum close"] * 2, ["sum 2"]),
            (["init open connect close world finalize"] * 2, []),
            ([f"open close open close {ROUND}", ROUND, f"{ROUND} open close"], ["sum 3"]),
            (["init finalize open close", "open init finalize close", "init finalize"], []),
            (["open connect forget close"] * 3, ["received 42"]),
        ):
            with self.subTest(ranks):
                self.assertEqual(self.lines(launch(*ranks)), expected)

    def test_orders(self) -> None:
        self.check_orders(under_mpiexec)
        self.check_orders(partial(under_mpiexec, wrapper=OVER_TCP))

    def test_orders_under_pmi(self) -> None:
        self.check_orders(under_hydra)
        self.check_orders(partial(under_hydra, wrapper=OVER_TCP))

    def test_a_later_session_can_end_the_job(self) -> None:
        for launch in under_mpiexec, under_hydra:
            result = launch("open close open abort", "open pause")
            self.assert_fails(result, 7, "rank 0 aborted the job with code 7")

    def test_a_rank_may_exit_only_without_a_session(self) -> None:
        self.output(under_mpiexec("open close vanish", "open close"))
        self.assert_fails(under_mpiexec("open close open", "open pause"), 1, "rank 0 .* without")

    def test_sessions_are_not_the_world_model(self) -> None:
        stages = self.output(under_mpiexec("open stage init finalize stage close stage"))
        self.assertEqual(stages.split()[1::2], ["00", "11", "11"])
        for steps, complaint in (
            ("open world", "MPI_Barrier on rank 0: called before MPI_Init"),
            ("open finalize", "MPI_Finalize on rank 0: called before MPI_Init"),
            ("open init finalize world", "called after MPI_Finalize"),
            ("open connect close sum", "after the last session has ended"),
        ):
            self.assertIn(complaint, run(PROBE, *steps.split()).stderr)


if __name__ == "__main__":
    main()
