"""`missive doctor` and `missive settings`."""

import json
from collections.abc import Mapping

from jobs import BUILD, MISSIVE, MPI_PROBE, MPIEXEC, SOURCE, JobTest, Word, cached, main, run


class Doctor(JobTest):
    def examine(
        self, *command: Word, status: int = 0, env: Mapping[str, str] | None = None
    ) -> dict[str, str]:
        """Each topic's findings as text."""
        result = run(*command, "--json", env=env)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        topics: dict[str, str] = {}
        for row in json.loads(result.stdout):
            self.assertEqual(row["state"] == "ok", row["fix"] == "", row)
            text = f"{row['state']}: {row['detail']} {row['fix']}"
            topics[row["topic"]] = topics.get(row["topic"], "") + text
        return topics

    def build(self, name: str, source: str, *options: Word) -> str:
        self.output(
            run("cc", "-xc", "-", "-xnone", *options, "-o", name, stdin=source, cwd=self.folder)
        )
        return str(self.folder / name)

    def built_for(self, library: str, function: str) -> str:
        """A program whose own MPI is no longer there."""
        self.build("libold.so", f"void {function}(void) {{}}", "-shared", f"-Wl,-soname,{library}")
        source = f"void {function}(void); int main(void) {{ {function}(); }}"
        return self.build("-a program", source, "libold.so")

    def test_a_sound_host(self) -> None:
        topics = self.examine(MISSIVE, "doctor")
        for topic in "settings", "launcher", "shared memory", "TCP", "networks":
            self.assertRegex(topics[topic], "^ok")
        self.assertIn(" 127.0.0.1", topics["networks"])
        self.assertLessEqual({"version", "kernel copy", "verbs", "CUDA"}, topics.keys())
        self.assertRegex(self.output(run(MISSIVE, "doctor")), r"\n  ok +shared memory +two ranks")

    def test_kernel_copies_that_are_denied(self) -> None:
        topics = self.examine(BUILD / "tests/launcher/without_kernel_copies", MISSIVE, "doctor")
        self.assertRegex(topics["kernel copy"], "^warning: Operation not permitted")

    def test_bad_settings(self) -> None:
        for name, topic in ("MISSIVE_EAGER_LIMIT", "settings"), ("MISSIVE_INTERFACES", "networks"):
            topics = self.examine(MISSIVE, "doctor", status=1, env={name: "none\xff"})
            self.assertRegex(topics[topic], f"^failed: .*{name}")

    def test_a_launcher_that_cannot_be_joined(self) -> None:
        step = {"SLURM_STEP_NUM_TASKS": "4", "SLURM_STEP_ID": "0", "SLURM_PROCID": "0"}
        topics = self.examine(MISSIVE, "doctor", status=1, env=step)
        self.assertRegex(topics["other launchers"], "^failed: .*--mpi=pmi2")

    def test_gpus_are_counted(self) -> None:
        stand_in = BUILD / "tests/cuda/stand_in"
        if stand_in.exists():
            topics = self.examine(MISSIVE, "doctor", env={"LD_LIBRARY_PATH": str(stand_in)})
            self.assertRegex(topics["CUDA"], "^ok: .* 2 GPUs")
        self.assertRegex(
            self.examine(MISSIVE, "doctor", env={"MISSIVE_CUDA": "0"})["CUDA"], "^absent"
        )

    def test_programs_that_run(self) -> None:
        for program, family in (
            (MPI_PROBE, "Missive"),
            (cached("peers/intel/bin/IMB-RMA"), "Intel MPI"),
            (self.built_for("libmpi.so.40", "MPI_Init"), "Open MPI"),
        ):
            topics = self.examine(MISSIVE, "doctor", program)
            self.assertRegex(topics["program"], f"^ok: .* built for .*{family}")
            self.assertRegex(topics["symbols"], "^ok")

    def test_programs_that_do_not(self) -> None:
        def examine(program: str) -> dict[str, str]:
            return self.examine(MISSIVE, "doctor", program, status=1)

        lacking = examine(self.built_for("libmpich.so.12", "MPIX_Unheard_of"))
        self.assertRegex(lacking["symbols"], "^failed: Missive lacks MPIX_Unheard_of rebuild")
        old = examine(self.built_for("libmpi.so.20", "MPI_Init"))
        self.assertRegex(old["program"], "^failed: .*Open MPI 2")
        static = self.build("static", "void PMPI_Init(void) {} int main(void) {}", "-static")
        self.assertRegex(examine(static)["program"], "^failed: .*linked into it")

    def test_a_program_without_mpi(self) -> None:
        self.assertRegex(self.examine(MISSIVE, "doctor", "ls")["program"], "^warning: .*no MPI")

    def test_bad_input(self) -> None:
        self.assert_fails(run(MISSIVE, "doctor", "./none"), 127, "cannot run ./none")
        self.assert_fails(run(MISSIVE, "doctor", "--jason"), 2, "--jason")
        self.assert_fails(run(MISSIVE, "doctor", "--hosts", "a:x"), 2, "--hosts")


class Settings(JobTest):
    def test_values_and_defaults(self) -> None:
        listing = self.output(run(MISSIVE, "settings", env={"MISSIVE_EAGER_LIMIT": "7"}))
        self.assertIn('MISSIVE_EAGER_LIMIT=7  (the default is "131072")\n    Largest', listing)
        self.assertIn("\nMISSIVE_TRANSPORTS=\n", listing)

    def test_the_manual_has_the_table(self) -> None:
        table = self.output(run(MISSIVE, "settings", "--markdown"))
        self.assertIn(table, (SOURCE / "docs/settings.md").read_text())

    def test_a_job_suggests_once_what_was_meant(self) -> None:
        for typed, meant in (
            ("MISSIVE_TRANSPORT", "MISSIVE_TRANSPORTS"),
            ("MISSIVE_EAGRE_LIMIT", "MISSIVE_EAGER_LIMIT"),
            ("MISSIVE_EAGER", "MISSIVE_EAGER_LIMIT"),
            ("missive_cuda", "MISSIVE_CUDA"),
        ):
            expected = f"missive: {typed} is no setting, and is ignored. Did you mean {meant}?\n"
            result = run(MPIEXEC, "-n", 3, "-x", f"{typed}=1", MPI_PROBE)
            self.assertEqual((result.returncode, result.stderr), (0, expected))
            self.assertEqual(run(MISSIVE, "settings", env={typed: "1"}).stderr, expected)

    def test_other_variables_are_left_alone(self) -> None:
        others = dict.fromkeys(("MISSIVE_HOME", "MISSIVE_CC", "MISSIVE_CXX", "MISSIVE_"), "1")
        self.assertEqual(run(MPIEXEC, "-n", 2, MPI_PROBE, env=others).stderr, "")


if __name__ == "__main__":
    main()
