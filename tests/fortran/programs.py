"""Compiles and runs the Fortran programs of this folder."""

import re
from collections.abc import Sequence
from pathlib import Path

from jobs import BUILD, MPIEXEC, JobTest, Word, run

HERE = Path(__file__).resolve().parent
MPIFORT = BUILD / "bin/mpifort"
INTERFACES = ("HEADER", "MODULE", "F08")
OUR_LIBRARIES = ("libmpi.so.12", "libmpifort.so.12")


class FortranTest(JobTest):
    def compile(
        self, command: Sequence[Word], *sources: str | Path, link: Sequence[Word] = ()
    ) -> Path:
        paths = (HERE / source for source in sources)
        common = ("-w", "-ffree-line-length-none", "-o", "program")
        self.output(run(*command, *common, *paths, *link, cwd=self.folder))
        return self.folder / "program"

    def check_passes(self, program: Path, libraries: Sequence[str], ranks: int = 3) -> None:
        """Every rank must reach the end, with no MPI libraries but these of ours."""
        output = self.output(run(MPIEXEC, "-n", ranks, program, cwd=self.folder))
        self.assertEqual(len(re.findall(r"rank \d+ passed \d\d+ checks", output)), ranks, output)
        loaded = set(re.findall(r"loaded (.*)", output))
        self.assertEqual(loaded, {str(BUILD / "lib" / name) for name in libraries})

    def check_interface(
        self, command: Sequence[Word], libraries: Sequence[str], link: Sequence[Word] = ()
    ) -> None:
        for sources in ["calls.F90"], ["objects.F90"], ["callbacks.F90", "from_c.c"]:
            program = self.compile(command, "checks.F90", *sources, link=link)
            self.check_passes(program, libraries)
