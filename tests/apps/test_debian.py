"""Debian's ScaLAPACK tests and HPC Challenge, which check their own results."""

import re
from itertools import product
from pathlib import Path

from jobs import cached, main
from prebuilt import PrebuiltTest

SCALAPACK_PROGRAMS = {
    "xdlu": "LU",
    "xzlu": "LU",
    "xdllt": "LLT",
    "xsqr": "QR",
    "xcinv": "INV",
    "xdtrd": "TRD",
    "xdhrd": "HRD",
    "xdbrd": "BRD",
    "xdgblu": "BLU",
}
# The rows and the columns of four grids of processes.
GRIDS = {2: ("1 2 1 1", "2 1 2 1"), 4: ("1 2 1 4", "2 2 4 1")}


def libraries_of(package: str) -> Path:
    return next(cached(f"debian/{package}/usr/lib").glob("*-linux-gnu"))


def with_values(text: str, values: dict[str, str]) -> str:
    """An input file with other values on the lines that have these labels."""
    for label, value in values.items():
        text, count = re.subn(rf"(?m)^[\d \t]+({label})\s*?$", rf"{value} \1", text)
        assert count == 1, label
    return text


class Debian(PrebuiltTest):
    def check_scalapack(self, abi: str, ranks: int, program: str, data: str) -> None:
        original = cached(f"debian/scalapack-test-common/usr/share/scalapack/{data}.dat")
        rows, columns = GRIDS[ranks]
        # The banded solvers take only one row.
        grids = {'values of "Number of Process Columns"': f"1 2 {ranks} 2"}
        if data != "BLU":
            grids = {"values of P": rows, "values of Q": columns}
        # ScaLAPACK's estimate of the condition branches on unset memory, and hangs on any MPI.
        text = re.sub(r"(?m)^T(\s.*Test Cond)", r"F\1", with_values(original.read_text(), grids))
        (self.folder / original.name).write_text(text)
        path = libraries_of("scalapack-mpi-test") / f"scalapack/{abi}-tests" / program
        env = {"LD_LIBRARY_PATH": str(libraries_of(f"libscalapack-{abi}2.2"))}
        output = self.run_on_missive(ranks, path, abi=abi, env=env)
        self.assertRegex(output, r"\s[1-9]\d+ tests completed and passed")
        self.assertRegex(output, r"\s0 tests completed and failed")

    def test_scalapack(self) -> None:
        for abi, ranks, program in product(("mpich", "openmpi"), GRIDS, SCALAPACK_PROGRAMS):
            with self.subTest(program, abi=abi, ranks=ranks):
                self.check_scalapack(abi, ranks, program, SCALAPACK_PROGRAMS[program])

    def test_hpcc(self) -> None:
        """Debian builds it only for Open MPI."""
        package = cached("debian/hpcc/usr")
        example = (package / "share/doc/hpcc/examples/_hpccinf.txt").read_text()
        for ranks in 2, 4:
            with self.subTest(ranks=ranks):
                values = {"Ns": "500", "Ps": str(ranks // 2), "Qs": "2"}
                (self.folder / "hpccinf.txt").write_text(with_values(example, values))
                self.run_on_missive(ranks, package / "bin/hpcc", abi="openmpi")
                report = (self.folder / "hpccoutf.txt").read_text()
                (self.folder / "hpccoutf.txt").unlink()
                summary = dict(re.findall(r"(?m)^(\w+)=(\S+)$", report))
                self.assertEqual((summary["Success"], summary["CommWorldProcs"]), ("1", str(ranks)))
                self.assertEqual(summary["MPIRandomAccess_Errors"], "0")
                self.assertLess(float(summary["MPIFFT_maxErr"]), 1e-12)
                self.assertNotIn("FAILED", report)


if __name__ == "__main__":
    main()
