"""Programs that were built with the real headers, modules and libraries of other MPIs."""

import re
from collections.abc import Sequence
from pathlib import Path

from jobs import BUILD, MPIEXEC, Word, cached, main, run
from programs import INTERFACES, OUR_LIBRARIES, FortranTest

OUR_OPEN_MPI = ("libmpi.so.40", "libmpi_mpifh.so.40")
OPEN_MPI = ("mpi_usempif08", "mpi_usempi_ignore_tkr", "mpi_mpifh", "mpi")


def only(folder: Path, pattern: str) -> Path:
    return next(folder.glob(pattern))


def compiler(*includes: Path) -> list[Word]:
    return ["gfortran", "-fallow-argument-mismatch", *(f"-I{folder}" for folder in includes)]


def linking(folder: Path, names: Sequence[str], version: int) -> list[Word]:
    """As a distribution does: all symbols bound at load, and a path that leads to the real MPI."""
    options = (
        f"-Wl,--allow-shlib-undefined,--no-as-needed,-z,now,--disable-new-dtags,-rpath,{folder}"
    )
    return [options, *(folder / f"lib{name}.so.{version}" for name in names)]


class Prebuilt(FortranTest):
    def check_all(
        self, command: list[Word], link: list[Word], ours: Sequence[str], interfaces: Sequence[str]
    ) -> None:
        for interface in interfaces:
            with self.subTest(interface):
                self.check_interface([*command, f"-D{interface}"], ours, link)

    def test_mpich_from_conda(self) -> None:
        prefix = cached("peers/mpich")
        link = linking(prefix / "lib", ("mpifort", "mpi"), 12)
        # Its modules are for a newer gfortran than Debian's.
        self.check_all(compiler(prefix / "include"), link, OUR_LIBRARIES, ["HEADER"])

    def test_mpich_from_debian(self) -> None:
        command = compiler(only(cached("debian/libmpich-dev"), "usr/include/*/mpich"))
        link = linking(only(cached("debian/libmpich12"), "usr/lib/*"), ("mpichfort", "mpich"), 12)
        self.check_all(command, link, OUR_LIBRARIES, INTERFACES)

    def test_open_mpi_from_conda(self) -> None:
        prefix = cached("peers/openmpi")
        link = linking(prefix / "lib", OPEN_MPI, 40)
        self.check_all(compiler(prefix / "include"), link, OUR_OPEN_MPI, INTERFACES)

    def test_open_mpi_from_debian(self) -> None:
        headers = only(cached("debian/libopenmpi-dev"), "usr/lib/*/openmpi/include")
        modules = only(cached("debian/libopenmpi-dev"), "usr/lib/*/fortran/*/openmpi")
        link = linking(only(cached("debian/libopenmpi3"), "usr/lib/*-gnu"), OPEN_MPI, 40)
        self.check_all(
            [*compiler(headers, modules), "-DBEFORE_MPI_4"], link, OUR_OPEN_MPI, INTERFACES
        )

    def test_what_we_lack_gets_advice(self) -> None:
        headers = only(cached("debian/libmpich-dev"), "usr/include/*/mpich")
        link = linking(cached("peers/mpich/lib"), ("mpifort", "mpi"), 12)
        for statements, status in (
            ("call MPIX_Threadcomm_start(MPI_COMM_WORLD, code)", 44),
            ("allocate (anything, source=MPI_COMM_WORLD)", 1),
        ):
            source = self.folder / "lacking.f90"
            opening = (
                "use mpi_f08\nclass(*), allocatable :: anything\ninteger code\ncall MPI_Init()"
            )
            source.write_text(f"{opening}\n{statements}\nend\n")
            program = self.compile(compiler(headers), source, link=link)
            self.assert_fails(
                run(MPIEXEC, "-n", 1, program), status, "Rebuild .* Missive's mpifort"
            )

    def test_our_header_has_the_values_of_mpich(self) -> None:
        def values(header: Path) -> dict[str, int]:
            found = re.findall(r"PARAMETER *\((\w+)=(-?\d+)(-1)?\)", header.read_text())
            return {name: int(number) + int(less or 0) for name, number, less in found}

        ours, theirs = (
            values(BUILD / "include/mpif.h"),
            values(cached("peers/mpich/include/mpif.h")),
        )
        standard = {name for name in theirs if name.startswith("MPI_") and "_KIND" not in name}
        self.assertGreater(len(standard), 250)
        self.assertEqual(
            {name: ours.get(name) for name in standard}, {n: theirs[n] for n in standard}
        )

    def test_we_export_their_entry_points(self) -> None:
        def exported(library: Path) -> set[str]:
            names = self.output(run("nm", "-Dj", "--defined-only", library)).split()
            return {name for name in names if re.fullmatch(r"mpi_\w*[^_]_", name)}

        for peer, name in ("mpich", "libmpifort.so.12"), ("openmpi", "libmpi_mpifh.so.40"):
            theirs = exported(cached(f"peers/{peer}/lib/{name}"))
            self.assertEqual(theirs - exported(BUILD / "lib" / name), set())


if __name__ == "__main__":
    main()
