"""A project that builds Missive from a git URL, which takes minutes."""

import subprocess

from jobs import MPI_PROBE_SOURCE, SOURCE, JobTest, main, run

PROJECT = f"""
cmake_minimum_required(VERSION 3.25)
project(user C CXX)
include(FetchContent)
FetchContent_Declare(missive GIT_REPOSITORY "{SOURCE.as_uri()}" GIT_TAG ${{COMMIT}})
FetchContent_MakeAvailable(missive)
add_executable(probe "{MPI_PROBE_SOURCE}")
target_link_libraries(probe PRIVATE Missive::mpi)
add_custom_target(launch COMMAND Missive::mpiexec -n 2 $<TARGET_FILE:probe>)
"""


class FetchContent(JobTest):
    def test_it_builds_and_runs(self) -> None:
        (self.folder / "CMakeLists.txt").write_text(PROJECT)
        commit = self.output(run("git", "-C", SOURCE, "rev-parse", "HEAD")).strip()
        self.output(run("cmake", "-GNinja", "-Bbuild", f"-DCOMMIT={commit}", cwd=self.folder))
        build = self.folder / "build"
        subprocess.run(
            ["ninja", "--quiet", "-C", build, "probe", "mpiexec"], check=True, timeout=900
        )
        launch = run("ninja", "-C", build, "launch")
        self.assert_ran_on_missive(launch, 2, build / "_deps/missive-build")


if __name__ == "__main__":
    main()
