"""A rank is killed at a seeded moment. The job never hangs, and leaves nothing behind."""

import contextlib
import os
import random
from pathlib import Path

from jobs import BUILD, MPIEXEC, JobTest, main, run

DOOMED = BUILD / "tests/survival/doomed"
RUNS = int(os.environ.get("KILL_RUNS", "200"))
# The longest delays, in microseconds.
PHASES = {"start": 3000, "transfer": 20000, "collective": 20000, "lock": 10000, "finalize": 500}


def processes_in(folder: Path) -> list[str]:
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "cwd").readlink() == folder:
                found.append(process.name)
    return found


class Kills(JobTest):
    def kill_a_rank(self, seed: int) -> None:
        draw = random.Random(seed)
        phase = list(PHASES)[seed % len(PHASES)]
        transport = ("shm", "tcp")[seed // len(PHASES) % 2]
        survives = seed // len(PHASES) // 2 % 2 == 1
        ranks = draw.randint(2, 5)
        arguments = (phase, draw.randrange(ranks), int(PHASES[phase] * draw.random() ** 2))
        options = ("--timeout", 20, "-n", ranks, *["--survive"] * survives)
        env = {"MISSIVE_TRANSPORTS": transport, "TMPDIR": str(self.folder)}
        result = run(MPIEXEC, *options, DOOMED, *arguments, env=env, cwd=self.folder)

        story = f"{transport}: {result.args}\n{result.stderr}"
        self.assertRegex(result.stderr, f"rank {arguments[1]} .*killed by signal 9", story)
        if not survives:
            self.assertEqual(result.returncode, 137, story)
        elif phase == "finalize":
            self.assertIn(result.returncode, (0, 137), story)
        else:
            expected = f"{ranks - 1} are left\n" * (ranks - 1)
            self.assertEqual((result.returncode, result.stdout), (0, expected), story)
        self.assertEqual(processes_in(self.folder) + os.listdir(self.folder), [], story)

    def test_seeded_kills(self) -> None:
        for seed in range(RUNS):
            with self.subTest(seed=seed):
                self.kill_a_rank(seed)


if __name__ == "__main__":
    main()
