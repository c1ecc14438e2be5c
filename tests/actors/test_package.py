"""The tutorial, as a project outside the checkout."""

import re

from jobs import BUILD, SOURCE, JobTest, main, run


def blocks(language: str) -> list[str]:
    page = (SOURCE / "docs/actors.md").read_text()
    return re.findall(rf"^```{language}\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)


class Tutorial(JobTest):
    def setUp(self) -> None:
        super().setUp()
        first, *tour = blocks("cpp")
        (self.folder / "first.cpp").write_text(first)
        (self.folder / "tour.cpp").write_text("\n".join(tour))
        [self.project] = blocks("cmake")

    def configure(self, project: str, *options: str) -> None:
        (self.folder / "CMakeLists.txt").write_text(project)
        self.output(run("cmake", "-GNinja", "-Bbuild", *options, cwd=self.folder))

    def test_it_runs_on_an_installation_that_was_moved(self) -> None:
        self.output(run("cmake", "--install", BUILD, "--prefix", self.folder / "first"))
        prefix = (self.folder / "first").rename(self.folder / "moved here")
        warnings = "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror"
        self.configure(self.project, f"-DCMAKE_PREFIX_PATH={prefix}", warnings)
        self.output(run("ninja", "-C", self.folder / "build"))

        for name, expected in zip(("first", "tour"), blocks("text"), strict=True):
            program = self.folder / "build" / name
            self.assertEqual(self.output(run(prefix / "bin/mpiexec", "-n", 2, program)), expected)
            self.assertNotIn(str(BUILD), self.output(run("ldd", program)))

        headers = self.output(run("ninja", "-C", self.folder / "build", "-t", "deps"))
        self.assertIn("missive/actors/job.hpp", headers)
        self.assertNotRegex(headers, f"/fmt/|/boost/|{re.escape(str(SOURCE))}/")

    def test_it_compiles_with_the_checkout_as_a_subdirectory(self) -> None:
        included = f'add_subdirectory("{SOURCE}" missive)'
        self.configure(self.project.replace("find_package(Missive REQUIRED)", included))
        # Building the libraries once more would take minutes and show little.
        self.output(run("ninja", "-C", self.folder / "build", "CMakeFiles/first.dir/first.cpp.o"))


if __name__ == "__main__":
    main()
