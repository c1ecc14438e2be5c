"""What the tests of this folder share."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from jobs import BUILD, SOURCE, JobTest

BUGGY = BUILD / "tests/diagnostics/buggy_programs"
SLOW = BUILD / "tests/diagnostics/slow_programs"
DEADLOCK = 125
# Three hosts that are all here, the last behind another's agent.
ON_HOSTS = ("--launcher", "fork", "--host", "a,b,c", "--fan-out", "2")

Case = TypeVar("Case")


def source_line(mark: str) -> str:
    """How a report names the line that has the comment `at: MARK`."""
    for path in *SOURCE.glob("tests/diagnostics/*.c"), SOURCE / "tests/support/scenario.h":
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if f"/* at: {mark} */" in line:
                return f"{path.name}:{number}"
    raise KeyError(mark)


class CatalogueTest(JobTest):
    def all_at_once(self, check: Callable[[Case], None], cases: Iterable[Case]) -> None:
        """The jobs mostly sleep, so they all run together."""
        with ThreadPoolExecutor(64) as pool:
            for case, outcome in [(case, pool.submit(check, case)) for case in cases]:
                with self.subTest(case):
                    outcome.result()
