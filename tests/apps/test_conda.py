"""conda-forge's Python packages, in their builds for MPICH and for Open MPI."""

import json
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

from jobs import cached, main
from prebuilt import PrebuiltTest

PROGRAMS = Path(__file__).resolve().parent / "programs"
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Conda(PrebuiltTest):
    def check(self, program: str, options: str, judge: Callable[[int, Any], None]) -> None:
        """Gives `judge` the number of ranks and what the program printed, for each run."""
        for abi, ranks in product(("mpich", "openmpi"), (2, 4)):
            python = cached(f"apps/{abi}/bin/python")
            with self.subTest(abi=abi, ranks=ranks):
                command = (python, PROGRAMS / program, *options.split())
                output = self.run_on_missive(ranks, *command, abi=abi, env=ONE_THREAD)
                judge(ranks, json.loads(output))

    def test_mpi4py(self) -> None:
        def judge(ranks: int, found: Any) -> None:
            triangle = ranks * (ranks + 1) // 2
            expected = [
                {
                    "object": (rank - 1) % ranks,
                    "sum": triangle * sum(range(200_000)),
                    "neighbours": [(rank - 1) % ranks, (rank + 1) % ranks],
                    "counter": triangle,
                    "refused": True,
                }
                for rank in range(ranks)
            ]
            self.assertEqual(found, expected)
            self.assertEqual((self.folder / "letters").read_text(), "abcd"[:ranks])
            (self.folder / "letters").unlink()

        self.check("with_mpi4py.py", "", judge)

    def test_h5py(self) -> None:
        def judge(ranks: int, found: Any) -> None:
            names = ["independent", "collective", "chunked", "compressed"]
            columns = [sum(range(rank, 400 * 300, 300)) for rank in range(ranks)]
            self.assertEqual(found["sums"], [dict.fromkeys(names, each) for each in columns])
            self.assertEqual(found["intact"], names)

        self.check("with_h5py.py", "", judge)

    def check_petsc(self, preconditioner: str, factored_by: str | None = None) -> None:
        def judge(ranks: int, found: Any) -> None:
            used = (found["ranks"], found["preconditioner"], found["factored_by"])
            self.assertEqual(used, (ranks, preconditioner, factored_by))
            self.assertLess(found["error"], 1e-7)

        direct = f"preonly -pc_factor_mat_solver_type {factored_by}"
        options = f"-pc_type {preconditioner} -ksp_type {direct if factored_by else 'cg'}"
        self.check("with_petsc4py.py", options, judge)

    def test_petsc(self) -> None:
        self.check_petsc("gamg")

    def test_petsc_with_hypre(self) -> None:
        self.check_petsc("hypre")

    def test_petsc_with_mumps(self) -> None:
        self.check_petsc("lu", "mumps")

    def test_petsc_with_superlu_dist(self) -> None:
        self.check_petsc("lu", "superlu_dist")


if __name__ == "__main__":
    main()
