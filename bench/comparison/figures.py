"""Sorts samples into kinds, and compares like with like."""

import math
from dataclasses import dataclass
from itertools import accumulate
from statistics import median

from .launch import Sample
from .rounds import Entrant
from .table import Row

KINDS = ("near", "far", "any")
ENOUGH_SAMPLES = 3
CLOSE_FACTOR = 1.5
# Two clusters of hops are two kinds only if they are this many times apart.
DISTINCT_FACTOR = 2
# When all hops are alike, this many microseconds decides whether they are called near or far.
USUAL_DIVIDE = 0.13


def find_threshold(hops: list[float]) -> float:
    """The hop above which a probe is far: the split that best separates the logarithms (Otsu's)."""
    logs = sorted(math.log(hop) for hop in hops if hop > 0)
    if len(logs) < 2:
        return USUAL_DIVIDE
    sums = list(accumulate(logs))

    def separation(low: int) -> float:
        high = len(logs) - low
        return low * high * (sums[low - 1] / low - (sums[-1] - sums[low - 1]) / high) ** 2

    split = max(range(1, len(logs)), key=separation)
    near, far = math.exp(median(logs[:split])), math.exp(median(logs[split:]))
    if far > DISTINCT_FACTOR * near:
        return math.sqrt(near * far)
    usual = math.exp(median(logs))
    return usual / DISTINCT_FACTOR if usual > USUAL_DIVIDE else usual * DISTINCT_FACTOR


def kind_of(sample: Sample, threshold: float) -> str | None:
    """None if the probes disagree."""
    if sample.hop_before == 0:
        return "any"
    far = sample.hop_before > threshold
    if far != (sample.hop_after > threshold):
        return None
    return "far" if far else "near"


@dataclass(frozen=True, order=True)
class Figure:
    time: float
    who: str
    samples: int


@dataclass(frozen=True)
class Comparison:
    """One row under one kind of hop."""

    row: Row
    kind: str
    missive: Figure | None
    peers: list[Figure]  # fastest first
    bare: list[Figure]  # fastest first
    lacking: list[str]  # who has too few samples of this kind
    doubtful: bool  # a peer that may be the best is among them

    @property
    def ratio(self) -> float | None:
        """How many times faster Missive is than the best peer."""
        return self.peers[0].time / self.missive.time if self.missive and self.peers else None


def figures_by_kind(entrant: Entrant, name: str, threshold: float) -> dict[str, Figure]:
    # A whole launch is long enough to count alone, and a hopeless peer's figure is only shown.
    enough = 1 if entrant.job.whole or entrant.retired else ENOUGH_SAMPLES
    figures = {}
    for kind in KINDS:
        times = [s.time for s in entrant.samples.get(name, []) if kind_of(s, threshold) == kind]
        if len(times) >= enough:
            who = name if entrant.is_bare else entrant.title
            figures[kind] = Figure(median(times), who, len(times))
    return figures


def may_be_best(figures: dict[str, Figure], peers: list[dict[str, Figure]]) -> bool:
    """A peer that is close to the best in the kinds that it has may be the best in the others."""
    return all(
        mine.time <= CLOSE_FACTOR * other.get(kind, mine).time
        for kind, mine in figures.items()
        for other in peers
    )


def compare_row(row: Row, entrants: list[Entrant], threshold: float) -> list[Comparison]:
    results = [
        (entrant, figures_by_kind(entrant, name, threshold))
        for entrant in entrants
        for name in (row.bare if entrant.is_bare else (row.name,))
        if entrant.job == row.job and name not in entrant.problems
    ]
    peers = [figures for entrant, figures in results if entrant.is_peer]
    contenders = [figures for figures in peers if may_be_best(figures, peers)]
    kinds = [kind for kind in KINDS if any(kind in figures for _, figures in results)]
    comparisons = []
    for kind in kinds or ["any"]:
        found = [(entrant, figures[kind]) for entrant, figures in results if kind in figures]
        ours = (figure for entrant, figure in found if not (entrant.is_peer or entrant.is_bare))
        lacking = (e.title for e, figures in results if kind not in figures and not e.retired)
        comparisons.append(
            Comparison(
                row,
                kind,
                missive=next(ours, None),
                peers=sorted(figure for entrant, figure in found if entrant.is_peer),
                bare=sorted(figure for entrant, figure in found if entrant.is_bare),
                lacking=list(dict.fromkeys(lacking)),
                doubtful=any(kind not in figures for figures in contenders),
            )
        )
    return comparisons


@dataclass(frozen=True)
class Results:
    entrants: list[Entrant]
    threshold: float
    samples: list[Sample]
    comparisons: list[Comparison]


def unsettled(results: Results) -> list[Row]:
    """The rows that were measured, but in no kind on both Missive and the likely best peer."""
    ours = [e for e in results.entrants if not (e.is_peer or e.is_bare)]
    settled = {each.row for each in results.comparisons if each.ratio and not each.doubtful}
    return [
        each.row
        for each in results.comparisons
        if each.row not in settled
        and each.peers
        and any(e.job == each.row.job and each.row.name not in e.problems for e in ours)
    ]


def evaluate(rows: list[Row], entrants: list[Entrant]) -> Results:
    samples = [s for entrant in entrants for taken in entrant.samples.values() for s in taken]
    threshold = find_threshold([hop for s in samples for hop in (s.hop_before, s.hop_after)])
    comparisons = [each for row in rows for each in compare_row(row, entrants, threshold)]
    return Results(entrants, threshold, samples, comparisons)
