"""The tarball, in a read-only folder with a space in its name, and the Debian package."""

import os
import re
import shlex
import shutil
import tempfile
from pathlib import Path

from jobs import BUILD, MPI_PROBE_SOURCE, SOURCE, JobTest, Result, Word, main, missing, run

CMAKE = """
cmake_minimum_required(VERSION 3.25)
project(user C CXX Fortran)
find_package(MPI REQUIRED)
add_executable(probe probe.c)
target_link_libraries(probe MPI::MPI_C)
find_package(Missive REQUIRED)
message(STATUS "CAF is ${CAF_CORE_LIBRARY}")
"""
MESON = """
project('user', 'c')
executable('probe', 'probe.c', dependencies: dependency('mpi'))
"""
MAKEFILE = """
CFLAGS = $(shell pkg-config --cflags missive-mpi)
LDLIBS = $(shell pkg-config --libs missive-mpi)
probe: probe.c
"""
FORTRAN = """
program total
  use mpi_f08
  integer :: rank, sum
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Allreduce(rank, sum, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  print '(i0)', sum
  call MPI_Finalize()
end program
"""


def pack(generator: str, folder: Path) -> Path:
    run(
        "cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", folder
    ).check_returncode()
    [package] = folder.glob("missive*")
    return package


def need(program: str) -> None:
    if not shutil.which(program):
        missing(f"{program} is missing: scripts/test installs it")


class Tarball(JobTest):
    prefix: Path

    @classmethod
    def setUpClass(cls) -> None:
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory())).resolve()
        cls.prefix = folder / "read only"
        cls.prefix.mkdir()
        run("tar", "xf", pack("TGZ", folder), "--strip-components=1", "-C", cls.prefix)
        run("chmod", "-R", "a-w", cls.prefix)

    def setUp(self) -> None:
        super().setUp()
        shutil.copy(MPI_PROBE_SOURCE, self.folder / "probe.c")

    def bare(self, *command: Word) -> Result:
        """Runs with nothing in the environment but PATH."""
        # Only a mount keeps root from writing.
        protect = 'mount --bind "$0" "$0" && mount -o remount,bind,ro "$0" && exec "$@"'
        guard = ("unshare", "-m", "sh", "-c", protect, self.prefix) if os.geteuid() == 0 else ()
        path = f"PATH={self.prefix}/bin:/usr/bin:/bin"
        return run(*guard, "env", "-i", path, *command, cwd=self.folder)

    def assert_probe_runs(self, program: str) -> None:
        self.assert_ran_on_missive(self.bare("mpiexec", "-n", 2, program), 2, self.prefix)
        self.assert_ran_on_missive(self.bare(program), 1, self.prefix)

    def test_c(self) -> None:
        self.output(self.bare("mpicc", "probe.c", "-o", "probe"))
        self.assert_probe_runs("./probe")

    def test_cxx(self) -> None:
        self.output(self.bare("mpicxx", "-std=c++20", SOURCE / "examples/heat.cpp"))
        self.assertIn("correct", self.output(self.bare("mpiexec", "-n", 2, "./a.out")))

    def test_fortran(self) -> None:
        (self.folder / "total.f90").write_text(FORTRAN)
        self.output(self.bare("mpifort", "total.f90"))
        self.assertEqual(self.lines(self.bare("mpiexec", "-n", 3, "./a.out")), ["3"] * 3)

    def test_actors_use_the_bundled_caf(self) -> None:
        [source] = re.findall(
            r"^```cpp\n(.*?)^```", (SOURCE / "README.md").read_text(), re.M | re.S
        )
        (self.folder / "print.cpp").write_text(source)
        search = f"PKG_CONFIG_PATH={self.prefix}/lib/pkgconfig"
        flags = shlex.split(
            self.output(self.bare(search, "pkg-config", "--cflags", "--libs", "missive"))
        )
        self.output(self.bare("c++", "-std=c++20", "-MD", "print.cpp", *flags))
        self.assertEqual(self.output(self.bare("mpiexec", "-n", 2, "./a.out")), "42\n")
        self.assertNotIn("/usr/include/caf", (self.folder / "a-print.d").read_text())
        self.assertRegex(self.output(self.bare("ldd", "a.out")), f"caf_core.* => {self.prefix}/")

    def test_binding_uses_the_bundled_hwloc(self) -> None:
        result = self.bare("LD_DEBUG=libs", "mpiexec", "--bind-to", "core", "-n", 1, "true")
        self.assert_fails(result, 0, f"calling init: {self.prefix}/.*/bundled/libhwloc")

    def test_the_doctor_finds_nothing_amiss(self) -> None:
        self.output(self.bare("MISSIVE_INTERFACES=lo", "missive", "doctor"))

    def test_manual_pages(self) -> None:
        need("man")
        for page, word in ("mpirun", "--hostfile"), ("missive", "doctor"), ("mpifort", "--abi"):
            self.assertIn(word, self.output(self.bare("man", page)))

    def test_cmake(self) -> None:
        (self.folder / "CMakeLists.txt").write_text(CMAKE)
        report = self.output(self.bare("cmake", "-GNinja", "-Bbuild"))
        self.assertIn(f"CAF is {self.prefix}/", report)
        self.assertIn(f"Found MPI_Fortran: {self.prefix}/", report)
        self.output(self.bare("ninja", "-Cbuild"))
        self.assert_probe_runs("build/probe")

    def test_meson(self) -> None:
        need("meson")
        (self.folder / "meson.build").write_text(MESON)
        self.output(self.bare("meson", "setup", "build"))
        self.output(self.bare("ninja", "-Cbuild"))
        self.assert_probe_runs("build/probe")

    def test_make(self) -> None:
        (self.folder / "Makefile").write_text(MAKEFILE)
        self.output(self.bare(f"PKG_CONFIG_PATH={self.prefix}/lib/pkgconfig", "make"))
        self.assert_probe_runs("./probe")
        (self.folder / "Makefile").write_text("CC = mpicc\nagain: probe.c\n\t$(CC) $< -o $@\n")
        self.output(self.bare("make"))
        self.assert_probe_runs("./again")


class Debian(JobTest):
    def test_it_has_no_name_of_another_mpi(self) -> None:
        need("dpkg-shlibdeps")
        package, root = pack("DEB", self.folder), self.folder / "root"
        self.output(run("dpkg-deb", "--extract", package, root))
        self.assertEqual({path.name for path in root.iterdir()}, {"opt", "usr"})
        links = [path for path in (root / "usr").rglob("*") if path.is_symlink() or path.is_file()]
        self.assertIn(root / "usr/bin/mpiexec.missive", links)
        for link in links:
            self.assertIn("missive", link.name)
            self.assertTrue((root / link.readlink().relative_to("/")).exists(), link)
        self.assertIn("libcaf-core", self.output(run("dpkg-deb", "--field", package, "Depends")))
        self.assertNotRegex(self.output(run("dpkg-deb", "--info", package)), "shlibs|triggers")
        prefix = root / "opt/missive"
        self.output(run(prefix / "bin/mpicc", MPI_PROBE_SOURCE, cwd=self.folder))
        result = run(prefix / "bin/mpiexec", "-n", 2, self.folder / "a.out")
        self.assert_ran_on_missive(result, 2, prefix)


if __name__ == "__main__":
    main()
