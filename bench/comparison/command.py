"""The command line of bench/compare."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

from .build import compile_programs, install
from .drawn import interface_rows, size_rows, wide_rows
from .figures import evaluate, unsettled
from .launch import adopt_orphans
from .libraries import ROOT, Library, all_libraries
from .plot import draw_ratios
from .report import report_json, report_text
from .rounds import entrants_for, run_again, run_rounds
from .table import DEFAULT_GROUPS, ROWS, Row

EXTRA_ROUNDS = 3
DRAWN_GROUPS = ("sizes", "wide", "interfaces", "actor-sizes")
GROUPS = (*DEFAULT_GROUPS, *DRAWN_GROUPS)


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description="Compares Missive with the best other MPI.")
    add = parser.add_argument
    groups = f"{', '.join(DEFAULT_GROUPS)} (the default); drawn: {', '.join(DRAWN_GROUPS)}"
    add("groups", nargs="*", metavar="GROUP", help=groups)
    add("--only", metavar="LIST", help="libraries to run, such as missive,intel")
    add("--rows", metavar="REGEX", default="", help="only rows whose title or name matches")
    add("--rounds", metavar="N", type=positive, help="launches of each job on each library")
    add("--seed", type=int, default=1, help="for the drawn groups (default: 1)")
    add("--timeout", metavar="S", type=positive, default=20, help="seconds a row (default: 20)")
    add("--missive", metavar="PREFIX", type=Path, help="measure this Missive, and don't build one")
    add("--no-build", action="store_true", help="use Missive and the peers as they are")
    add("--build-only", action="store_true", help="stop before measuring")
    add("--details", action="store_true", help="also print every peer and every bare loop")
    add("--spread", action="store_true", help="also print Missive's slowest run of each row")
    add("--markdown", action="store_true", help="print tables for the docs")
    add("--json", metavar="FILE", type=Path, help="write every figure and sample here")
    add("--plot", metavar="FILE", type=Path, help="draw the ratios in this SVG file")
    add("--verbose", action="store_true", help="print each launch's command")
    return parser


def require_known(what: str, asked: list[str], known: list[str]) -> None:
    for name in asked:
        if name not in known:
            raise ValueError(f"there is no {what} '{name}'; choose from {', '.join(known)}")


def chosen_rows(options: argparse.Namespace) -> list[Row]:
    require_known("group", options.groups, list(GROUPS))
    drawn = (row for draw in (size_rows, wide_rows, interface_rows) for row in draw(options.seed))
    rows = [
        row
        for row in (*ROWS, *drawn)
        if row.group in (options.groups or DEFAULT_GROUPS)
        and any(re.search(options.rows, text) for text in (row.title, row.name))
    ]
    if not rows:
        raise ValueError(f"no row of these groups matches '{options.rows}'")
    return rows


def chosen_libraries(options: argparse.Namespace) -> list[Library]:
    libraries = all_libraries((options.missive or ROOT / "build").resolve())
    known = [library.name for library in libraries]
    usual = [library.name for library in libraries if not library.is_other_abi]
    asked = options.only.split(",") if options.only else usual
    require_known("library", asked, known)
    return [library for library in libraries if library.name in asked]


def compare(options: argparse.Namespace) -> int:
    rows, libraries = chosen_rows(options), chosen_libraries(options)
    if not options.no_build:
        wanted = [library for library in libraries if library.is_foreign or not options.missive]
        install(wanted, rows)
    compile_programs(libraries, rows)
    if options.build_only:
        return 0
    adopt_orphans()
    entrants = entrants_for(rows, libraries)
    run_rounds(entrants, options.rounds, options.timeout, options.verbose)
    results = evaluate(rows, entrants)
    for _ in range(0 if options.rounds else EXTRA_ROUNDS):
        if again := unsettled(results):
            print("extra round for rows with too few samples of one kind", file=sys.stderr)
            run_again(entrants, again, options.timeout, options.verbose)
            results = evaluate(rows, entrants)
    print(report_text(results, options.markdown, options.details, options.spread))
    if options.json:
        options.json.write_text(report_json(results))
    if options.plot:
        draw_ratios(results, options.plot)
    return int(any(entrant.problems for entrant in entrants if not entrant.library.is_peer))


def main() -> int:
    try:
        return compare(make_parser().parse_args())
    except re.error as error:
        print(f"bench/compare: --rows is not a regular expression: {error}", file=sys.stderr)
    except (ValueError, OSError, subprocess.CalledProcessError) as error:
        print(f"bench/compare: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 2
