"""Programs that our mpifort builds."""

import re
import shlex

from jobs import BUILD, MPIEXEC, SOURCE, main, run
from programs import HERE, INTERFACES, MPIFORT, OUR_LIBRARIES, FortranTest

PROJECT = """\
cmake_minimum_required(VERSION 3.25)
project(User Fortran)
find_package(MPI REQUIRED)
if(NOT (MPI_Fortran_HAVE_F77_HEADER AND MPI_Fortran_HAVE_F90_MODULE
        AND MPI_Fortran_HAVE_F08_MODULE))
  message(FATAL_ERROR "an interface is missing")
endif()
add_executable(program ${SOURCE})
target_link_libraries(program MPI::MPI_Fortran)
"""


class Interfaces(FortranTest):
    def test_each_interface(self) -> None:
        for interface in INTERFACES:
            with self.subTest(interface):
                # Optimised, since a compiler may keep a buffer in registers unless told not to.
                self.check_interface([MPIFORT, "-O1", f"-D{interface}"], OUR_LIBRARIES)

    def test_sections(self) -> None:
        program = self.compile([MPIFORT, "-O1", "-DF08"], "checks.F90", "sections.F90")
        for ranks in 1, 3:
            self.check_passes(program, OUR_LIBRARIES, ranks)

    def test_fixed_form_with_a_profiling_layer(self) -> None:
        for options in "", "-fsecond-underscore", "-no-pie -fno-pie":
            with self.subTest(options):
                program = self.compile([BUILD / "bin/mpif77", *options.split()], "fixed_form.f")
                self.assertEqual(self.lines(run(MPIEXEC, "-n", 2, program)), ["2 1.0 1"] * 2)

    def test_a_wrong_argument_is_a_compile_error(self) -> None:
        for module, call in ("mpi", "1.5, code"), ("mpi_f08", "MPI_INTEGER"):
            source = f"use {module}\ninteger code\ncall MPI_Barrier({call})\nend\n"
            (self.folder / "wrong.f90").write_text(source)
            result = run(MPIFORT, "-fsyntax-only", "wrong.f90", cwd=self.folder)
            self.assert_fails(result, 1, "Type mismatch|no specific subroutine")

    def test_cmake_finds_it_and_builds_the_example(self) -> None:
        (self.folder / "CMakeLists.txt").write_text(PROJECT)
        settings = (f"-DMPI_HOME={BUILD}", f"-DSOURCE={SOURCE}/examples/heat.f90", "-GNinja")
        self.output(run("cmake", *settings, ".", cwd=self.folder))
        self.output(run("cmake", "--build", self.folder))
        for ranks in 1, 4, 6:
            self.assertIn(
                "correct", self.output(run(MPIEXEC, "-n", ranks, self.folder / "program"))
            )

    def test_the_wrapper(self) -> None:
        words = shlex.split(self.output(run(MPIFORT, "-show", env={"MISSIVE_FC": "flang"})))
        self.assertEqual(words[:2], ["flang", f"-I{BUILD}/include"])
        self.assertEqual(words[-2:], ["-lmpifort", "-lmpi"])
        self.assertNotIn("-fallow-argument-mismatch", words)
        self.assert_fails(run(MPIFORT, "--abi=standard", HERE / "fixed_form.f"), 2, "no Fortran")

    def test_no_library_needs_the_fortran_runtime(self) -> None:
        for name in "libmpifort.so.12", "libmpi_mpifh.so.40":
            self.assertNotIn("gfortran", self.output(run("ldd", BUILD / "lib" / name)))

    def test_every_declared_procedure_exists(self) -> None:
        source = (BUILD / "mpi_shim/fortran/modules.f90").read_text()
        declared = set(re.findall(r"(?m)^(?:subroutine|function) (mpix?_\w+)", source.lower()))
        declared = {name for name in declared if "_function" not in name}
        self.assertGreater(len(declared), 800)
        symbols = set(self.output(run("nm", "-Dj", BUILD / "lib/libmpifort.so.12")).split())
        wanted = {f"{prefix}{name}_" for name in declared for prefix in ("", "p")}
        wanted |= set(re.findall(r"name='(\w+)'", source))
        self.assertEqual(wanted - symbols, set())


if __name__ == "__main__":
    main()
