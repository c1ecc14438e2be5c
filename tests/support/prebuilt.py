"""Runs programs that were built for other MPIs, and proves which library they ran on."""

import re
from collections.abc import Mapping
from pathlib import Path

from jobs import BUILD, MPIEXEC, JobTest, Word, run

CORE_LIBRARIES = {"mpich": "libmpi.so.12", "standard": "libmpi_abi.so.1", "openmpi": "libmpi.so.40"}
FORTRAN_LIBRARIES = ("libmpifort.so.12", "libmpi_mpifh.so.40")


class PrebuiltTest(JobTest):
    def run_on_missive(
        self,
        ranks: int,
        program: Path,
        *arguments: Word,
        abi: str = "mpich",
        env: Mapping[str, str] | None = None,
    ) -> str:
        """Returns the output, if the loader's log shows that each rank ran only our MPI."""
        log = ("-x", "LD_DEBUG=files", "-x", f"LD_DEBUG_OUTPUT={self.folder}/loader")
        result = run(MPIEXEC, *log, "-n", ranks, program, *arguments, cwd=self.folder, env=env)
        started = []
        for file in self.folder.glob("loader.*"):
            started += re.findall(
                r"calling init: (.*/lib(?:mpi|open-pal|open-rte)[^/\n]*)\n", file.read_text()
            )
            file.unlink()
        output = self.output(result)
        our_fortran = [str(BUILD / "lib" / name) for name in FORTRAN_LIBRARIES]
        self.assertEqual(
            [library for library in started if library not in our_fortran],
            [str(BUILD / "lib" / CORE_LIBRARIES[abi])] * ranks,
        )
        return output
