"""Programs of all three ABIs, with the other libraries that their MPIs make them load."""

import sys
from pathlib import Path

from jobs import BUILD, MPI_PROBE_SOURCE, MPICC, MPIEXEC, Word, cached, main, run
from prebuilt import PrebuiltTest

OPENING = "#include <mpi.h>\n#include <stdio.h>\nint main(void) { MPI_Init(0, 0);"
CLOSING = "return MPI_Finalize(); }"


class Abis(PrebuiltTest):
    def compile(self, compiler: Word, *flags: Word, source: str = "") -> Path:
        program = self.folder / "program"
        self.output(run(compiler, *flags, "-o", program, stdin=source))
        return program

    def build_for(self, peer: str, language: str, source: str, *flags: Word) -> Path:
        """Links every library that `flags` names, and binds every symbol at load."""
        if peer == "openmpi4":
            include = next(cached("debian/libopenmpi-dev/usr/lib").glob("*/openmpi/include"))
            lib = next(cached("debian/libopenmpi3/usr/lib").glob("*-linux-gnu"))
        else:
            include, lib = cached(f"peers/{peer}/include"), cached(f"peers/{peer}/lib")
        link = (f"-L{lib}", "-Wl,--no-as-needed,--allow-shlib-undefined,-z,now")
        compiler = "gcc" if language == "c" else "g++"
        return self.compile(
            compiler, "-w", f"-I{include}", f"-x{language}", "-", *link, *flags, source=source
        )

    def check_probe(self, program: Path, abi: str) -> None:
        output = self.run_on_missive(3, program, abi=abi)
        self.assertEqual(output.count(" of 3 on "), 3)

    def test_open_mpi_4_and_5_wherever_the_handles_end_up(self) -> None:
        for peer in "openmpi4", "openmpi":
            for flags in ("-fPIC",), ("-fPIE", "-pie"), ("-fno-PIE", "-no-pie"):
                with self.subTest(peer=peer, flags=flags):
                    source = MPI_PROBE_SOURCE.read_text()
                    program = self.build_for(peer, "c", source, *flags, "-l:libmpi.so.40")
                    self.check_probe(program, "openmpi")

    def test_the_standard_abi_of_mpich(self) -> None:
        source = MPI_PROBE_SOURCE.read_text().replace("<mpi.h>", "<mpi_abi.h>")
        self.check_probe(self.build_for("mpich", "c", source, "-lmpi_abi"), "standard")

    def test_our_wrapper_builds_for_any_library_of_the_standard_abi(self) -> None:
        program = self.compile(MPICC, "--abi=standard", MPI_PROBE_SOURCE)
        self.check_probe(program, "standard")
        theirs = cached("peers/mpich/lib/libmpi_abi.so.1")
        env = {"LD_PRELOAD": str(theirs), "UCX_TLS": "self", "MPIR_CVAR_CH4_NETMOD": "ucx"}
        self.assertEqual(self.output(run(program, env=env)), f"rank 0 of 1 on {theirs.resolve()}\n")
        self.assert_fails(run(MPICC, "--abi=lam", MPI_PROBE_SOURCE), 2, "--abi=lam names no ABI")

    def test_null_handles_before_mpi_init(self) -> None:
        source = """#include <mpi.h>
            int main(void) {
              return MPI_Comm_f2c(2) != MPI_COMM_NULL || MPI_Request_c2f(MPI_REQUEST_NULL) != 0 ||
                     MPI_Init(0, 0) || MPI_Finalize();
            }"""
        self.run_on_missive(1, self.build_for("openmpi", "c", source, "-lmpi"), abi="openmpi")

    def test_libraries_that_are_only_loaded(self) -> None:
        source = f'{OPENING} puts("ran"); {CLOSING}'
        names = ("libmpi_cxx", "libmpi", "libopen-rte", "libopen-pal")
        for peer, abi, libraries in [
            ("openmpi4", "openmpi", [f"-l:{name}.so.40" for name in names]),
            ("openmpi", "openmpi", ["-lopen-pal", "-lmpi"]),
            ("mpich", "mpich", ["-lmpicxx", "-lmpi"]),
        ]:
            with self.subTest(peer):
                program = self.build_for(peer, "c++", source, *libraries)
                self.assertEqual(self.run_on_missive(2, program, abi=abi), "ran\nran\n")

    def test_open_mpis_own_tools_keep_their_library(self) -> None:
        wrapper = cached("peers/openmpi/bin/mpicc")
        self.assertIn("-lmpi", self.output(run(MPIEXEC, "-n", 1, wrapper, "--showme:link")))

    def test_calls_of_the_cxx_bindings_are_refused(self) -> None:
        open_mpi = ("-l:libmpi_cxx.so.40", "-l:libmpi.so.40")
        for peer, libraries, statement in [
            ("openmpi4", open_mpi, "MPI::COMM_WORLD.Barrier();"),
            ("openmpi4", open_mpi, "MPI::Intracomm(MPI_COMM_WORLD).Barrier();"),
            ("mpich", ("-lmpicxx", "-lmpi"), "MPI::COMM_WORLD.Barrier();"),
        ]:
            with self.subTest(statement, peer=peer):
                program = self.build_for(peer, "c++", OPENING + statement + CLOSING, *libraries)
                self.assert_fails(
                    run(MPIEXEC, "-n", 2, program), 1, r"C\+\+ bindings.*rebuild it with"
                )

    def test_an_extension_that_we_lack_is_an_error_only_when_called(self) -> None:
        for peer, call in ("openmpi", "OMPI_Affinity_str"), ("mpich", "MPIX_Type_iov_len"):
            with self.subTest(peer):
                source = f'{OPENING} puts("began"); {call}(0, 0, 0, 0); {CLOSING}'
                result = run(MPIEXEC, "-n", 1, self.build_for(peer, "c", source, "-lmpi"))
                self.assertEqual(result.stdout, "began\n")
                self.assertRegex(result.stderr, f"{call} on rank 0: .*Rebuild the program")
                self.assertNotEqual(result.returncode, 0)

    def test_two_mpis_are_refused(self) -> None:
        script = "import ctypes, sys; [*map(ctypes.CDLL, sys.argv[1:])][0].MPI_Init(None, None)"
        python = (sys.executable, "-c", script)
        self.assert_fails(
            run(MPIEXEC, "-n", 2, *python, "libmpich.so.12", "libmpi.so.40"),
            1,
            "two MPIs: .*MPICH.*Open MPI",
        )
        for second in BUILD / "lib/libmpi_abi.so.1", cached("peers/mpich/lib/libmpi_abi.so.1"):
            alone = run(*python, BUILD / "lib/libmpi.so.12", second)
            self.assertIn(f"two MPIs, {BUILD}/lib/libmpi.so.12 and {second}", alone.stderr)
            self.assertNotEqual(alone.returncode, 0)


if __name__ == "__main__":
    main()
