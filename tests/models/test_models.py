"""Has spin search every state of each model, and find the fault when a step is left out."""

import re
import subprocess
import tempfile
import unittest
from pathlib import Path

STUCK = "invalid end state"
TWO_OWNERS = "assertion violated (owners==1)"


def search(model: str, *macros: str, optimise: bool = False) -> str:
    """Returns the verifier's report."""
    source = Path(__file__).with_name(f"{model}.pml")
    with tempfile.TemporaryDirectory() as folder:
        for command in (
            ["spin", *(f"-D{macro}" for macro in macros), "-a", source.name],
            [
                "cc",
                "-w",
                "-O1" if optimise else "-O0",
                "-DSAFETY",
                "-DNOFAIR",
                "-o",
                "pan",
                "pan.c",
            ],
            ["./pan", "-n", "-m1000000", "-w24" if optimise else "-w20"],
        ):
            Path(folder, source.name).write_text(source.read_text())
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
            if done.returncode != 0:
                raise RuntimeError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


class Models(unittest.TestCase):
    def check_sound(self, model: str, *macros: str) -> None:
        report = search(model, *macros, optimise=True)
        self.assertIn("errors: 0", report)
        self.assertNotRegex(report, "Search not completed|depth too small")
        print(model, *macros, *re.findall(r"\d+ states, stored", report))

    def check_faulty(self, fault: str, model: str, *macros: str) -> None:
        with self.subTest(macros=macros):
            self.assertIn(f"pan:1: {fault}", search(model, *macros))

    def test_ownership(self) -> None:
        self.check_sound("ownership")
        self.check_faulty(TWO_OWNERS, "ownership", "WITHOUT_MEMBARRIER")
        self.check_faulty(TWO_OWNERS, "ownership", "WITHOUT_WAITING_FOR_THE_HOLDER")
        self.check_faulty(STUCK, "ownership", "WITHOUT_RETRYING_THE_LOCK")

    def check_sleeping(self, scenario: str, *needed_steps: str) -> None:
        self.check_sound("sleeping", scenario)
        for step in needed_steps:
            self.check_faulty(STUCK, "sleeping", scenario, f"WITHOUT_{step}")

    def test_waiting_for_messages(self) -> None:
        self.check_sleeping(
            "MESSAGES", "REPORTING_RINGS", "WAKING_THE_SATISFIED", "NUDGING_WHEN_DISARMED"
        )

    def test_waiting_for_room(self) -> None:
        self.check_sleeping("ROOM", "MEMBARRIER", "REPORTING_RINGS", "POLLING_AFTER_SLEEP")

    def test_rendezvous_while_computing(self) -> None:
        self.check_sleeping("RENDEZVOUS", "MEMBARRIER")

    def test_backlog_while_computing(self) -> None:
        self.check_sleeping("BACKLOG", "POLLING_AGAIN")

    def test_collective_while_computing(self) -> None:
        self.check_sleeping("COLLECTIVE", "WATCHING")


if __name__ == "__main__":
    unittest.main()
