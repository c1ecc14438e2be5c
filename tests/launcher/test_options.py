"""mpiexec's command line."""

import os
import socket
from pathlib import Path

from jobs import BUILD, JOB_PROBE, MISSIVE, MPIEXEC, JobTest, Word, main, run

CPUS = sorted(os.sched_getaffinity(0))
SHOW_CPUS = (
    "awk",
    '/Cpus_allowed_list/ { print ENVIRON["MISSIVE_RANK"], $2 }',
    "/proc/self/status",
)


class Options(JobTest):
    def test_ways_to_count_ranks(self) -> None:
        for flags in "-n 3", "-np 3", "--np=3", "-ppn 3", "-H localhost:3", "-map-by ppr:3:node":
            with self.subTest(flags):
                self.assertEqual(self.output(run(MPIEXEC, *flags.split(), "echo")), "\n" * 3)
        self.assertEqual(self.output(run(BUILD / "bin/mpirun", "echo")), "\n" * len(CPUS))

    def test_flags_of_other_launchers(self) -> None:
        flags = (
            "--allow-run-as-root --oversubscribe --mca btl self,sm -launcher fork -genvall "
            f"--map-by :OVERSUBSCRIBE --bind-to none -hosts 127.0.0.1,{socket.gethostname()} -n 5"
        )
        self.assertEqual(self.lines(run(MPIEXEC, *flags.split(), "echo", "x")), ["x"] * 5)

    def test_several_programs(self) -> None:
        probe = (JOB_PROBE, "report", "leave")
        reports = self.lines(run(MPIEXEC, "-n", 2, *probe, ":", *probe))
        self.assertEqual(
            [report.partition(" crowded")[0] for report in reports],
            ["rank 0 of 3 app 0", "rank 1 of 3 app 0", "rank 2 of 3 app 1"],
        )

    def test_arguments_stay_as_they_are(self) -> None:
        words = ["-n", "a b", "", "'\"$HOME", "--help", "[1,2]", "--"]
        result = run(MPIEXEC, "-n", 1, "printf", r"%s\n", *words)
        self.assertEqual(self.output(result).splitlines(), words)

    def test_environment(self) -> None:
        show = ("sh", "-c", 'echo "$MISSIVE_RANK/$MISSIVE_SIZE|$A|$B|$C|$D"')
        first = ("-x", "A=a b=c", "-x", "D", "-genv", "B", "-1", "-env", "C", "")
        result = run(MPIEXEC, *first, *show, ":", "-env", "B=2", *show, env={"C": "c", "D": "d"})
        self.assertEqual(self.lines(result), ["0/2|a b=c|-1||d", "1/2|a b=c|2|c|d"])

    def test_working_folder(self) -> None:
        (self.folder / "inner").mkdir()
        (self.folder / "where").write_text("pwd")
        (self.folder / "where").chmod(0o755)
        result = run(MPIEXEC, "-wdir", "inner", "./where", ":", "where", cwd=self.folder)
        self.assertEqual(self.lines(result), [str(self.folder / "inner")] * 2)

    def test_ranks_inherit_limits_signals_and_affinity(self) -> None:
        show = "grep -E '^(Sig(Blk|Ign)|Cpus_allowed_list|Max open)' /proc/self/{status,limits}"
        shell = ("bash", "-c", 'ulimit -Sn 100; trap "" HUP; exec "$@"', "bash")
        launched = run(*shell, MPIEXEC, "-n", 1, "bash", "-c", show)
        self.assertEqual(self.output(launched), self.output(run(*shell, "bash", "-c", show)))

    def test_binding(self) -> None:
        result = run(MPIEXEC, "-n", len(CPUS), "--bind-to", "hwthread", *SHOW_CPUS)
        self.assertEqual(sorted(int(line.split()[1]) for line in self.lines(result)), CPUS)
        confined = run("taskset", "-c", CPUS[-1], MPIEXEC, "-n", 2, "--map-by", "core", *SHOW_CPUS)
        self.assertEqual(self.lines(confined), [f"0 {CPUS[-1]}", f"1 {CPUS[-1]}"])

    def test_mapping_on_a_made_up_machine(self) -> None:
        if CPUS[:2] != [0, 1]:
            self.skipTest("needs CPUs 0 and 1")
        for machine, flags, expected in [
            ("package:2 core:1 pu:1", "--map-by socket --bind-to core", "0 1 0"),
            ("package:2 core:1 pu:1", "--map-by ppr:2:package", "0 0 1"),
            ("package:1 core:2 pu:1", "--map-by slot:PE=2", "0-1 0-1 0-1"),
            ("package:1 core:2 pu:1", "--map-by socket:PE=1", "0 1 0"),
            ("package:1 core:2 pu:1", "--bind-to package", "0-1 0-1 0-1"),
            ("package:1 core:1 pu:2", "--bind-to core:overload-allowed", "0-1 0-1 0-1"),
        ]:
            with self.subTest(flags):
                env = {"HWLOC_SYNTHETIC": machine}
                result = run(MPIEXEC, "-n", 3, *flags.split(), *SHOW_CPUS, env=env)
                self.assertEqual([line[2:] for line in self.lines(result)], expected.split())

    def test_hwloc_is_loaded_only_to_bind(self) -> None:
        keeper_maps = ("-n", "1", "sh", "-c", "cat /proc/$PPID/maps")
        self.assertNotIn("libhwloc", self.output(run(MPIEXEC, *keeper_maps)))
        self.assertIn("libhwloc", self.output(run(MPIEXEC, "--bind-to", "core", *keeper_maps)))

    def test_help_and_version(self) -> None:
        for program in MPIEXEC, MISSIVE:
            self.assertIn(f"Usage: {program.name}", self.output(run(program, "--help")))
            self.assertRegex(self.output(run(program, "--version")), r"Missive\)? \d+\.\d+")

    def test_mistakes_get_one_line(self) -> None:
        orphan = self.folder / "orphan"
        orphan.write_text("#!/no/such/shell\n")
        orphan.chmod(0o755)
        cases: list[tuple[list[Word], int, str]] = [
            ([], 2, "needs a program"),
            (["true", ":"], 2, "needs a program"),
            (["--frobnicate", "true"], 2, "no option --frobnicate"),
            (["--time", 3, "true"], 2, "no option --time"),
            (["-n"], 2, "-n needs a value"),
            (["-genv", "A"], 2, "-genv needs two values"),
            (["-n", 0, "true"], 2, 'at least 1, not "0"'),
            (["-n", "4x", "true"], 2, 'not "4x"'),
            (["-n", 2**31 - 1, "true"], 1, "ulimit -Hn"),
            (["--bind-to", "moon", "true"], 2, '--bind-to does not understand "moon"'),
            (["--map-by", "slot:PE=99999", "true"], 2, "cannot bind rank 0"),
            (["-launcher", "rsh", "-host", "127.0.0.2", "true"], 2, "choose ssh, slurm or fork"),
            (["-wdir", "/no/such/folder", "true"], 1, "/no/such/folder: No such file"),
            (["echo", ":", "no-such-program"], 127, "cannot run no-such-program: No such file"),
            (["-n", 4, orphan], 127, "cannot run .*orphan"),
            (["-n", 4, Path(__file__).parent], 126, "Is a directory"),
        ]
        for words, status, pattern in cases:
            with self.subTest(words):
                result = run(MPIEXEC, *words)
                self.assert_fails(result, status, rf"\Amissive: .*{pattern}.*\n\Z")
                self.assertEqual(result.stdout, "")
        self.assert_fails(run(MISSIVE, "exec", "no-such-program"), 127, "cannot run no-such")
        self.assert_fails(run(MISSIVE, "frobnicate"), 2, 'no command "frobnicate"')


if __name__ == "__main__":
    main()
