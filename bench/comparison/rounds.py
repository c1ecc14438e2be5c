"""Takes the samples: round after round, one launch of each job on each library in turn."""

import shlex
import sys
from dataclasses import dataclass, field
from statistics import median

from .launch import Launch, Sample, command_for, launch, launch_osu
from .libraries import Library
from .table import Job, Row

# A peer's settings that are this many times slower than the best peer's, on every row of a job and
# for this many rounds, aren't launched again.
HOPELESS_FACTOR = 5
HOPELESS_ROUNDS = 2


@dataclass
class Entrant:
    """One way to run one job on one library, and all that it has measured."""

    library: Library
    label: str
    options: list[str]
    job: Job
    names: list[str]
    is_bare: bool = False
    version: str = ""
    retired: bool = False
    samples: dict[str, list[Sample]] = field(default_factory=dict)
    runs: dict[str, list[list[Sample]]] = field(default_factory=dict)  # the same, by launch
    problems: dict[str, str] = field(default_factory=dict)  # by row; such a row has no figure

    @property
    def is_peer(self) -> bool:
        return self.library.is_peer and not self.is_bare

    @property
    def title(self) -> str:
        return "bare" if self.is_bare else f"{self.library.name} {self.label}".strip()

    def usual_times(self) -> dict[str, float]:
        return {
            name: median(sample.time for sample in samples)
            for name, samples in self.samples.items()
            if name not in self.problems
        }

    def run(self, names: list[str], patience: float, verbose: bool) -> None:
        """Samples each row that has no problem, and launches again after one that ends the job."""
        waiting = [name for name in names if name not in self.problems]
        while waiting:
            command = command_for(self.library, self.options, self.job, waiting)
            if self.job.osu:
                result = launch_osu(command, waiting[0], patience)
            else:
                result = launch(self.library, command, self.job, patience)
            if verbose:
                print(f"{result.seconds:6.2f} s  {shlex.join(command)}", file=sys.stderr)
            waiting = self.record(result, waiting)

    def add_run(self, name: str, samples: list[Sample]) -> None:
        self.samples.setdefault(name, []).extend(samples)
        self.runs.setdefault(name, []).append(samples)

    def record(self, result: Launch, names: list[str]) -> list[str]:
        """Returns the rows that the launch didn't get to."""
        self.version = result.version or self.version
        if self.job.whole and not result.failure:
            self.add_run(names[0], [Sample(result.seconds * 1e6)])
            return []
        for name, right in result.data_right.items():
            self.add_run(name, result.samples[name])
            if not right:
                self.problems[name] = "gave wrong data"
        unfinished = [name for name in names if name not in result.data_right]
        if result.version and unfinished:
            self.problems[unfinished[0]] = result.failure or "ended early"
            return unfinished[1:]
        if result.failure:
            # It failed while starting or ending, so no one row is to blame.
            self.problems.update(dict.fromkeys(names, result.failure))
        return []


def entrants_for(rows: list[Row], libraries: list[Library]) -> list[Entrant]:
    entrants = []
    for job in dict.fromkeys(row.job for row in rows):
        names = [row.name for row in rows if row.job == job]
        runners = [library for library in libraries if library.can_run(job)]
        for library in runners:
            for label, options in library.settings(job).items():
                entrants.append(Entrant(library, label, options, job, names))
        bare = list(dict.fromkeys(name for row in rows if row.job == job for name in row.bare))
        if runners and bare:
            # Any launcher would do, but a peer's binds the ranks.
            host = max(runners, key=lambda library: library.is_peer != library.is_stock_caf)
            options = next(iter(host.settings(job).values()))
            entrants.append(Entrant(host, "", options, job, bare, is_bare=True))
    return entrants


def retire_hopeless(entrants: list[Entrant]) -> None:
    peers = [(entrant, entrant.usual_times()) for entrant in entrants if entrant.is_peer]
    for entrant, times in peers:
        rivals = [theirs for other, theirs in peers if other.job == entrant.job]
        entrant.retired = all(
            time > HOPELESS_FACTOR * min(theirs.get(name, time) for theirs in rivals)
            for name, time in times.items()
        )


def run_rounds(entrants: list[Entrant], rounds: int | None, patience: float, verbose: bool) -> None:
    """`rounds` overrides each job's own number."""
    total = rounds or max(entrant.job.rounds for entrant in entrants)
    for number in range(total):
        print(f"round {number + 1} of {total}", file=sys.stderr)
        # Turning the order round keeps a drift of the machine from favouring anyone.
        for entrant in entrants if number % 2 == 0 else reversed(entrants):
            if number < (rounds or entrant.job.rounds) and not entrant.retired:
                entrant.run(entrant.names, patience, verbose)
        if number + 1 >= HOPELESS_ROUNDS:
            retire_hopeless(entrants)


def run_again(entrants: list[Entrant], rows: list[Row], patience: float, verbose: bool) -> None:
    for entrant in entrants:
        wanted = {name for row in rows if row.job == entrant.job for name in (row.name, *row.bare)}
        if not entrant.retired:
            entrant.run([name for name in entrant.names if name in wanted], patience, verbose)
