"""Prints the results as text, Markdown or JSON."""

import json
from collections import Counter
from dataclasses import asdict
from statistics import geometric_mean, median

from .figures import KINDS, Comparison, Figure, Results, kind_of

Table = list[list[str]]


def time_text(figure: Figure | None) -> str:
    if figure is None:
        return "-"
    return f"{figure.time:,.0f}" if figure.time >= 100 else f"{figure.time:#.3g}".rstrip(".")


def failed_on(results: Results, comparison: Comparison) -> list[str]:
    row = comparison.row
    return [e.title for e in results.entrants if e.job == row.job and row.name in e.problems]


def ratio_table(results: Results) -> Table:
    table = [["row", "kind", "missive", "best peer", "which", "bare loop", "ratio", "notes"]]
    for each in results.comparisons:
        failed = failed_on(results, each)
        notes = [f"FAILED: {', '.join(failed)}"] if failed else []
        if each.lacking:
            notes.append(f"too few samples: {', '.join(each.lacking)}")
        best = each.peers[0] if each.peers else None
        ratio = f"{each.ratio:.2f}{'?' if each.doubtful else ''}" if each.ratio else "-"
        table.append(
            [
                each.row.title,
                each.kind,
                time_text(each.missive),
                time_text(best),
                best.who if best else "-",
                time_text(each.bare[0]) if each.bare else "",
                ratio,
                "; ".join(notes),
            ]
        )
    return table


def detail_table(results: Results) -> Table:
    """Every peer at its best settings, and every bare loop."""
    names = list(dict.fromkeys(e.library.name for e in results.entrants if e.is_peer))
    table = [["row", "kind", *names, "bare loops"]]
    for each in results.comparisons:
        best = {figure.who.split()[0]: figure for figure in reversed(each.peers)}
        bare = ", ".join(f"{figure.who} {time_text(figure)}" for figure in each.bare)
        table.append([each.row.title, each.kind, *(time_text(best.get(n)) for n in names), bare])
    return table


def spread_table(results: Results) -> Table:
    """Missive's runs of each row. A run counts in a kind with the median of its samples of it."""
    table = [["row", "kind", "runs", "median", "slowest", "slowest / median"]]
    for each in results.comparisons:
        runs = [
            [s.time for s in run if kind_of(s, results.threshold) == each.kind]
            for entrant in results.entrants
            if entrant.job == each.row.job and not (entrant.is_peer or entrant.is_bare)
            for run in entrant.runs.get(each.row.name, [])
        ]
        if each.missive and (times := [median(run) for run in runs if run]):
            usual, slowest = median(times), max(times)
            figures = (f"{usual:.3g}", f"{slowest:.3g}", f"{slowest / usual:.2f}")
            table.append([each.row.title, each.kind, str(len(times)), *figures])
    return table


def table_text(table: Table, markdown: bool) -> str:
    if markdown:
        lines = [table[0], ["---"] * len(table[0]), *table[1:]]
        return "\n".join(f"| {' | '.join(cells)} |".replace("*", r"\*") for cells in lines)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table)


def mean_text(comparisons: list[Comparison]) -> str:
    """A row with both kinds weighs as much as a row with one."""
    by_row: dict[str, list[float]] = {each.row.title: [] for each in comparisons}
    by_kind: dict[str, list[float]] = {kind: [] for kind in KINDS}
    rated = [(each.ratio, each) for each in comparisons if each.ratio and not each.doubtful]
    if not rated:
        return "nothing to compare"
    for ratio, each in rated:
        by_row[each.row.title].append(ratio)
        by_kind[each.kind].append(ratio)
    means = [geometric_mean(ratios) for ratios in by_row.values() if ratios]
    kinds = (
        f"{kind} {geometric_mean(each):.2f}x of {len(each)}"
        for kind, each in by_kind.items()
        if each
    )
    lowest, worst = min(rated, key=lambda pair: pair[0])
    return (
        f"{geometric_mean(means):.2f}x over {len(means)} of {len(by_row)} rows "
        f"({', '.join(kinds)}); worst {lowest:.2f}x: {worst.row.title.lstrip('* ')}, {worst.kind}"
    )


def summary_lines(results: Results) -> list[str]:
    lines = []
    if any(each.ratio for each in results.comparisons):
        for mean in dict.fromkeys(each.row.mean for each in results.comparisons if each.row.mean):
            chosen = [each for each in results.comparisons if each.row.mean == mean]
            lines.append(f"Geometric mean, {mean} rows: {mean_text(chosen)}")
        lines.append(f"Geometric mean, all rows: {mean_text(results.comparisons)}")
    if any(each.ratio and each.doubtful for each in results.comparisons):
        lines.append("A ratio with ? is in no mean: a peer that may be best has too few samples.")
    return lines


def condition_lines(results: Results) -> list[str]:
    kinds = [kind_of(sample, results.threshold) for sample in results.samples]
    counts = Counter(kinds)
    parts = []
    for kind in ("near", "far"):
        hops = [s.hop_before for s, its in zip(results.samples, kinds, strict=True) if its == kind]
        parts.append(f"{len(hops)} {kind}" + (f" (hop {median(hops):.3f} us)" if hops else ""))
    versions = dict.fromkeys(entrant.version for entrant in results.entrants if entrant.version)
    return [
        f"Samples: {', '.join(parts)}, {counts['any']} unprobed, {counts[None]} discarded.",
        f"Libraries: {'; '.join(versions) or 'none gave its version'}.",
    ]


def problem_lines(results: Results) -> list[str]:
    rows: dict[tuple[str, str], list[str]] = {}
    for entrant in results.entrants:
        for name, problem in entrant.problems.items():
            rows.setdefault((entrant.title, problem), []).append(name)
    return [f"{who} on {', '.join(names)}: {problem}" for (who, problem), names in rows.items()]


def report_text(results: Results, markdown: bool, details: bool, spread: bool) -> str:
    parts = ["Microseconds an operation. The ratio is the best peer's time over Missive's."]
    if details:
        parts.append(table_text(detail_table(results), markdown))
    parts.append(table_text(ratio_table(results), markdown))
    if spread:
        parts.append(table_text(spread_table(results), markdown))
    lines = summary_lines(results) + condition_lines(results) + problem_lines(results)
    parts.append("\n".join(f"- {line}" if markdown else line for line in lines))
    return "\n\n".join(parts)


def report_json(results: Results) -> str:
    runs = [
        {
            "who": entrant.title,
            "version": entrant.version,
            "options": entrant.options,
            "job": asdict(entrant.job),
            "samples": entrant.samples,
            "problems": entrant.problems,
        }
        for entrant in results.entrants
    ]
    comparisons = [asdict(each) | {"ratio": each.ratio} for each in results.comparisons]
    return json.dumps({"threshold": results.threshold, "comparisons": comparisons, "runs": runs})
