"""Runs thread_tests under several settings. With TESTED_BUILD set, it is that build's program."""

import os
from pathlib import Path

from jobs import BUILD, MPIEXEC, JobTest, main, missing, run

TESTED = Path(os.environ.get("TESTED_BUILD", BUILD)).resolve()
PROGRAM = TESTED / "tests/threads/thread_tests"
# mpiexec would load its own build's library in place of the tested one.
COMMAND = ("env", "-u", "LD_AUDIT", PROGRAM)
FIRST_SEED = int(os.environ.get("SEED", "1"))

STRICT = {"TSAN_OPTIONS": "halt_on_error=1 atexit_sleep_ms=0"}
DEFAULTS: dict[str, str] = {}
SLEEPY = {"MISSIVE_SPIN_MICROSECONDS": "0"}
CRAMPED = {"MISSIVE_CHANNEL_BYTES": "4096", "MISSIVE_UNMATCHED_LIMIT": "50000"}
UNAIDED = {"MISSIVE_BACKGROUND_PROGRESS": "0"}


class Threads(JobTest):
    def check(self, ranks: int, kind: str, level: str, seed: int, settings: dict[str, str]) -> None:
        if not PROGRAM.exists():
            missing(f"{PROGRAM} is missing: scripts/test builds it")
        with self.subTest(ranks=ranks, level=level, seed=seed, **settings):
            folder = self.folder / f"{level} {seed}"
            folder.mkdir()
            job = (MPIEXEC, "--timeout", 50, "-n", ranks, *COMMAND, kind, level, seed, folder)
            result = run(*job, env=STRICT | settings)
            library, *scenarios, verdict = self.output(result).splitlines()
            self.assertEqual(Path(library).resolve().parent, TESTED / "lib")
            self.assertTrue(scenarios)
            self.assertEqual(verdict, "passed")

    def test_stress(self) -> None:
        jobs = [
            (1, SLEEPY),
            (2, DEFAULTS),
            (2, SLEEPY),
            (2, SLEEPY | CRAMPED),
            (3, SLEEPY | UNAIDED),
        ]
        for seed, (ranks, settings) in enumerate(jobs, FIRST_SEED):
            self.check(ranks, "stress", "multiple", seed, settings)

    def test_progress(self) -> None:
        self.check(2, "progress", "single", 1, DEFAULTS)
        self.check(2, "progress", "multiple", 1, DEFAULTS)
        self.check(2, "progress", "single", 2, SLEEPY | CRAMPED | {"MISSIVE_KERNEL_COPY": "0"})


if __name__ == "__main__":
    main()
