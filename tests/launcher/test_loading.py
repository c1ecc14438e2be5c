"""Missive in place of the MPI that a program was built for."""

import re
import shutil
import sys
from pathlib import Path

from jobs import (
    BUILD,
    MISSIVE,
    MPI_PROBE,
    MPI_PROBE_SOURCE,
    MPIEXEC,
    JobTest,
    Word,
    cached,
    main,
    run,
)

GDB = ("gdb", "-nx", "-batch", "-return-child-result", "-ex", "run", "--args")
VALGRIND = ("valgrind", "--quiet", "--error-exitcode=9")
JEMALLOC = "libjemalloc.so.2"


class Loading(JobTest):
    def build(self, prefix: Path, *flags: Word) -> Path:
        """Builds the probe as conda would, with a DT_RPATH, which beats LD_LIBRARY_PATH."""
        program = self.folder / "probe"
        link = (f"-L{prefix}/lib", f"-Wl,--disable-new-dtags,-rpath,{prefix}/lib", "-lmpi")
        self.output(
            run("gcc", f"-I{prefix}/include", MPI_PROBE_SOURCE, *flags, *link, "-o", program)
        )
        return program

    def make_other_mpi(self, soname: str) -> Path:
        """A library that has the probe's MPI functions, which do nothing."""
        library = self.folder / soname
        functions = set(re.findall(r"\bMPI_[A-Z][a-z_]+", MPI_PROBE_SOURCE.read_text()))
        source = "".join(f"void {function}(void) {{}}" for function in functions)
        flags = ("-shared", "-xc", "-", f"-Wl,-soname,{soname}")
        self.output(run("gcc", *flags, "-o", library, stdin=source))
        return library

    def test_every_name_of_the_mpich_abi(self) -> None:
        for soname in "libmpi.so.12", "libmpich.so.12", "libmpi.so.0":
            with self.subTest(soname):
                other = (
                    self.make_other_mpi(soname),
                    f"-Wl,-rpath,{self.folder}",
                    "-Wl,--as-needed",
                )
                self.assert_ran_on_missive(run(MPIEXEC, "-n", 2, self.build(BUILD, *other)), 2)

    def test_a_library_that_is_opened_late(self) -> None:
        script = (
            "import ctypes, sys; mpi = ctypes.CDLL(sys.argv[1]); size = ctypes.c_int();"
            "mpi.MPI_Init(None, None); mpi.MPI_Comm_size(0x44000000, ctypes.byref(size));"
            "mpi.MPI_Finalize(); print(size.value)"
        )
        for name in "libmpich.so.12", str(self.make_other_mpi("libmpi.so.12")):
            result = run(MPIEXEC, "-n", 2, sys.executable, "-c", script, name)
            self.assertEqual(self.lines(result), ["2", "2"])

    def test_the_later_of_two_cxx_runtimes_is_loaded(self) -> None:
        system = Path(self.output(run("g++", "-print-file-name=libstdc++.so")).strip()).resolve()
        (self.folder / "lib").mkdir()
        probe = self.build(BUILD, f"-Wl,-rpath,{self.folder}/lib")
        for release, is_chosen in (1, False), (99, True):
            own = shutil.copy(system, self.folder / f"lib/libstdc++.so.6.0.{release}")
            link = own.with_name("libstdc++.so.6")
            link.unlink(missing_ok=True)
            link.symlink_to(own.name)
            result = run(MPIEXEC, "-n", 1, "env", "LD_DEBUG=libs", probe)
            self.assert_ran_on_missive(result, 1)
            self.assertEqual(f"calling init: {link}" in result.stderr, is_chosen)

    def test_no_library_is_looked_for_in_the_current_folder(self) -> None:
        for name in "libstdc++.so.6", "libgcc_s.so.1", "libm.so.6":
            (self.folder / name).write_text("not a library")
        self.assert_ran_on_missive(run(MPIEXEC, "-n", 2, MPI_PROBE, cwd=self.folder), 2)

    def test_an_mpi_that_cannot_be_replaced_is_refused(self) -> None:
        (self.folder / "libmpi.so").symlink_to(self.make_other_mpi("libmpi.so.12"))
        for library, pattern in [
            (self.make_other_mpi("libmpi.so.20"), "Open MPI 2, .*Rebuild it"),
            (self.make_other_mpi("libmpi_abi.so.0"), "draft of the MPI standard ABI, .*Rebuild it"),
            (self.folder / "libmpi.so", "cannot stand in for"),
        ]:
            script = "import ctypes, sys; ctypes.CDLL(sys.argv[1])"
            self.assert_fails(
                run(MPIEXEC, "-n", 2, sys.executable, "-c", script, library), 1, pattern
            )

    def test_missive_exec(self) -> None:
        mpich = cached("peers/mpich")
        probe = (MISSIVE, "exec", self.build(mpich))
        self.assert_ran_on_missive(run(*probe), 1)
        hydra = (mpich / "bin/mpiexec", "-launcher", "fork", "-hosts", "127.0.0.1")
        self.assert_ran_on_missive(run(*hydra, "-n", 3, *probe), 3)

    def check_tools(self, prefix: Path) -> None:
        cases: list[tuple[str, list[tuple[str, ...]]]] = [
            ("-g", [(), GDB, VALGRIND, ("env", f"LD_PRELOAD={JEMALLOC}")]),
            ("-fsanitize=thread", [(), ("sh", "-c", '"$0"; exit $?'), GDB]),
            ("-fsanitize=address", [()]),
            ("-fsanitize=leak", [()]),
            (f"-Wl,--no-as-needed,-l:{JEMALLOC}", [()]),
        ]
        for flag, wrappers in cases:
            program = self.build(prefix, flag)
            for wrapper in wrappers:
                with self.subTest(flag=flag, wrapper=wrapper):
                    self.assert_ran_on_missive(run(MPIEXEC, "-n", 2, *wrapper, program), 2)

    def test_tools_on_a_program_linked_to_missive(self) -> None:
        self.check_tools(BUILD)

    def test_tools_on_a_program_linked_to_mpich(self) -> None:
        self.check_tools(cached("peers/mpich"))

    def test_threads_with_small_stacks_still_start(self) -> None:
        source = """
            #include <limits.h>
            #include <pthread.h>
            void* work(void* nothing) { return nothing; }
            int main(void) {
              pthread_t thread;
              pthread_attr_t small;
              pthread_attr_init(&small);
              pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
              return pthread_create(&thread, &small, work, 0);
            }"""
        self.output(run("gcc", "-xc", "-", "-o", self.folder / "threads", stdin=source))
        self.output(run(MPIEXEC, "-n", 1, self.folder / "threads"))

    def test_the_users_own_loader_settings_are_kept(self) -> None:
        env = {"GLIBC_TUNABLES": "glibc.malloc.perturb=1", "VALGRIND_OPTS": "-q"}
        tunables, options = self.output(
            run(MISSIVE, "exec", "printenv", *env, env=env)
        ).splitlines()
        self.assertIn("glibc.malloc.perturb=1", tunables.split(":"))
        self.assertIn("-q", options.split())


if __name__ == "__main__":
    main()
