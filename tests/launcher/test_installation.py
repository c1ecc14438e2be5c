"""The compiler wrappers, in an installation that has been moved."""

import shlex

from jobs import BUILD, MPI_PROBE_SOURCE, MPICC, SOURCE, JobTest, main, run

PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(user C CXX)
find_package(MPI REQUIRED)
add_executable(probe "${SOURCE}")
target_link_libraries(probe MPI::MPI_C)
"""


class Installation(JobTest):
    def setUp(self) -> None:
        super().setUp()
        self.output(run("cmake", "--install", BUILD, "--prefix", self.folder / "first"))
        self.prefix = (self.folder / "first").rename(self.folder / "moved here")
        self.bin = self.prefix / "bin"
        self.program = self.folder / "probe"

    def test_compile_and_run_through_symbolic_links(self) -> None:
        for name in "mpicc", "mpirun":
            (self.folder / name).symlink_to(self.bin / name)
        self.output(run("./mpicc", "-c", MPI_PROBE_SOURCE, "-o", "a b.o", cwd=self.folder))
        self.output(run("./mpicc", "a b.o", "-o", self.program, cwd=self.folder))
        self.assert_ran_on_missive(run(self.program), 1, self.prefix)
        self.assert_ran_on_missive(
            run(self.folder / "mpirun", "-n", 3, self.program), 3, self.prefix
        )
        self.assertNotIn(str(BUILD), self.output(run("ldd", self.program)))

    def test_cxx(self) -> None:
        heat = SOURCE / "examples/heat.cpp"
        self.output(run(self.bin / "mpic++", "-std=c++20", "-O1", heat, "-o", self.program))
        self.assertIn("correct", self.output(run(self.bin / "mpiexec", "-n", 2, self.program)))

    def test_cmake_finds_it(self) -> None:
        (self.folder / "CMakeLists.txt").write_text(PROJECT)
        settings = (f"-DMPI_HOME={self.prefix}", f"-DSOURCE={MPI_PROBE_SOURCE}", "-GNinja")
        self.output(run("cmake", *settings, ".", cwd=self.folder))
        self.output(run("cmake", "--build", self.folder))
        self.assert_ran_on_missive(run(self.program), 1, self.prefix)
        self.assertIn(f"={self.bin}/mpiexec\n", (self.folder / "CMakeCache.txt").read_text())

    def test_queries(self) -> None:
        def ask(*words: str) -> list[str]:
            return shlex.split(
                self.output(run(self.bin / "mpicc", *words, env={"MISSIVE_CC": "a b"}))
            )

        include = [f"-I{self.prefix}/include"]
        link = [
            f"-L{self.prefix}/lib",
            "-Xlinker",
            "-rpath",
            "-Xlinker",
            f"{self.prefix}/lib",
            "-lmpi",
        ]
        self.assertEqual(ask("-show", '-DA="b c"'), ["a", "b", *include, '-DA="b c"', *link])
        self.assertEqual(ask("-show", "-c", "-cc=clang"), ["clang", *include, "-c"])
        self.assertEqual(ask("-compile_info"), ["a", "b", *include])
        self.assertEqual(ask("-link_info"), ask("--showme"))
        self.assertEqual(ask("--showme:compile"), include)
        self.assertEqual(ask("-showme:link"), link)
        self.assertIn("version", run(MPICC, "-v").stderr)

    def test_a_path_that_the_loader_would_ignore_is_refused(self) -> None:
        moved = self.prefix.rename(self.folder / "a:b")
        self.assert_fails(run(moved / "bin/mpiexec", "true"), 1, "path that has no colon")


if __name__ == "__main__":
    main()
