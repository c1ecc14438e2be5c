"""Runs clang-tidy on the named sources, several in one translation unit.

Its checks walk all of the standard library's headers in every unit, which takes longer than our
own code does. Sources whose private names clash are split up again.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BATCH = 10
Flags = tuple[str, ...]


def flags_of(command: str) -> Flags:
    """Leaves out the files, and GCC's precompiled header, which clang can't read."""
    words = iter(shlex.split(command)[1:])
    flags = []
    for word in words:
        if word in ("-o", "-c", "-include"):
            next(words)
        elif word != "-fpch-preprocess":
            flags.append(word)
    return tuple(flags)


def batches(sources: list[Path]) -> list[tuple[Flags, list[Path]]]:
    # A source that several targets compile is checked as the first does.
    commands = reversed(json.loads((ROOT / "build/compile_commands.json").read_text()))
    known = {Path(entry["file"]).resolve(): entry["command"] for entry in commands}
    alike: dict[tuple[Flags, Path | None], list[Path]] = defaultdict(list)
    for source in sorted(sources):
        if source in known:
            alike[flags_of(known[source]), source if source.suffix == ".c" else None].append(source)
        else:
            # The tests compile it themselves, with a wrapper.
            dialect = "-std=gnu17" if source.suffix == ".c" else "-std=c++20"
            alike[(dialect, f"-I{ROOT}", f"-I{ROOT}/build/include"), source].append(source)
    return [
        (flags, files[start : start + BATCH])
        for (flags, _), files in alike.items()
        for start in range(0, len(files), BATCH)
    ]


def findings(flags: Flags, sources: list[Path]) -> str:
    with tempfile.NamedTemporaryFile("w", suffix=sources[0].suffix) as unit:
        unit.writelines(f'#include "{source}"\n' for source in sources)
        unit.flush()
        command = ["clang-tidy-19", "--quiet", f"--config-file={ROOT}/.clang-tidy", unit.name]
        result = subprocess.run([*command, "--", *flags], capture_output=True, text=True)
    if result.returncode == 0:
        return ""
    if len(sources) > 1 and "clang-diagnostic-error" in result.stdout:
        return findings(flags, sources[::2]) + findings(flags, sources[1::2])
    return result.stdout + result.stderr


def main() -> int:
    work = batches([Path(name).resolve() for name in sys.argv[1:]])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        report = "".join(pool.map(lambda batch: findings(*batch), work))
    print(report, end="")
    return 1 if report else 0


if __name__ == "__main__":
    sys.exit(main())
