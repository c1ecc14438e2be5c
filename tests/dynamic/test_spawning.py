"""Jobs that start others."""

import contextlib
import os
import signal
from functools import partial
from pathlib import Path

from beds import other_libraries
from jobs import BUILD, MISSIVE, MPIEXEC, JobTest, Word, cached, is_running, main, run

PROBE = BUILD / "tests/dynamic/dynamic_probe"
STARTS: tuple[tuple[Word, ...], ...] = ((MPIEXEC, "-n", 1), ())


def has_ended(process: int) -> bool:
    return not is_running(process)


def listening_addresses(process: int) -> set[str]:
    """As the kernel writes them."""
    sockets = set()
    for path in Path(f"/proc/{process}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            sockets.add(os.readlink(path))
    tables = Path(f"/proc/{process}/net").glob("tcp*")
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    return {r[1].split(":")[0] for r in rows if r[3] == "0A" and f"socket:[{r[9]}]" in sockets}


class Spawning(JobTest):
    def test_parents_and_children_talk(self) -> None:
        self.assertEqual(self.output(run(MPIEXEC, "-n", 3, PROBE, "talk")), "5 together\n")
        self.assertEqual(self.output(run(PROBE, "talk")), "3 together\n")
        over_tcp = run(MPIEXEC, "-n", 2, PROBE, "talk", env={"MISSIVE_TRANSPORTS": "tcp"})
        self.assertEqual(self.output(over_tcp), "4 together\n")

    def test_jobs_may_have_different_settings(self) -> None:
        settings = "env=MISSIVE_EAGER_LIMIT=1000000\nMISSIVE_UNMATCHED_LIMIT=70000"
        self.assertEqual(self.output(run(PROBE, "talk", settings)), "3 together\n")

    def test_under_another_launcher(self) -> None:
        hydra = (cached("peers/mpich/bin/mpiexec"), "-launcher", "fork", "-hosts", "127.0.0.1")
        result = run(*hydra, "-n", 2, MISSIVE, "exec", PROBE, "talk")
        self.assertEqual(self.output(result), "4 together\n")

    def test_arguments_and_info_keys(self) -> None:
        (self.folder / "inner").mkdir()
        keys = ("wdir=inner", f"path=/nowhere:{PROBE.parent}", "env=COLOUR=a=b")
        for start in STARTS:
            result = run(*start, PROBE, "describe", *keys, "soft=9:1:-7,1", cwd=self.folder)
            first = [f"{rank} app 0 [a 'b'; $c] a=b in {self.folder}/inner" for rank in (0, 1)]
            second = f"2 app 1 [] none in {self.folder}"
            self.assertEqual(self.lines(result), [*first, second, "codes ++---+"])
        result = run(PROBE, "describe", "soft=0,6:9", cwd=self.folder)
        self.assertEqual(self.lines(result), [f"0 app 1 [] none in {self.folder}", "codes -----+"])

    def test_children_take_spare_slots_or_the_hosts_that_are_named(self) -> None:
        def neighbours(*words: Word) -> list[str]:
            lines = self.lines(run(MPIEXEC, "--launcher", "fork", *words))
            return [line.partition(" with ")[2] for line in lines if " with " in line]

        spare = neighbours("-n", 1, "-H", "a:2,b:2,c:4", PROBE, "locate")
        self.assertEqual(spare, ["1 of 8", "2 of 8", "2 of 8"])
        named = neighbours("-n", 1, "-usize", 9, PROBE, "locate", "host=x:2,y")
        self.assertEqual(named, ["2 of 9", "2 of 9", "1 of 9"])

    def test_a_program_that_a_host_lacks_is_an_error_of_the_call(self) -> None:
        words = (MPIEXEC, "--launcher", "fork", "-n", 1, PROBE, "describe", "host=x,y")
        result = run(*words, cwd=self.folder)
        self.assertRegex(result.stderr, "cannot run dynamic_probe.*MPI_ERR_SPAWN")

    def test_output_is_tagged(self) -> None:
        result = run(MPIEXEC, "-l", "-n", 1, PROBE, "last_words")
        self.assertEqual(self.output(result), "[spawn 1] [0] x\n")

    def test_children_spawn(self) -> None:
        for start in STARTS:
            lines = self.lines(run(*start, PROBE, "generations"))
            self.assertEqual(lines, [f"{rank} of 4" for rank in range(4)])

    def test_strangers_are_introduced(self) -> None:
        self.assertEqual(self.output(run(MPIEXEC, "-n", 3, PROBE, "cousins")), "5 together\n")
        result = run(MPIEXEC, "-n", 3, PROBE, "cousins", "both")
        self.assertEqual(self.output(result), "7 together\n")

    def test_windows_and_files_span_jobs(self) -> None:
        self.output(run(MPIEXEC, "-n", 2, PROBE, "share", self.folder / "file"))
        self.assertEqual((self.folder / "file").read_text(), "abcd++++dcba")

    def test_either_side_may_exit_first(self) -> None:
        self.assertEqual(self.output(run(PROBE, "outlive", "child")), "alone\n")
        for first in "child", "parent":
            self.assertEqual(self.output(run(MPIEXEC, "-n", 1, PROBE, "outlive", first)), "alone\n")

    def test_former_children_hold_no_descriptors(self) -> None:
        for start in STARTS:
            result = run("prlimit", "--nofile=100", *start, PROBE, "many")
            self.assertEqual(self.output(result), "tidy\n")

    def test_a_childs_failure_is_the_jobs(self) -> None:
        for how, status, text in (
            ("abort", 7, "rank 1 aborted the job with code 7"),
            ("crash", 137, r"rank 1 \(pid \d+\) was killed by signal 9"),
            ("late", 5, r"rank 1 \(pid \d+\) exited with status 5"),
        ):
            result = run(MPIEXEC, "-n", 1, PROBE, "fail", how)
            self.assert_fails(
                result, status, f"^missive: in a job that rank 0 spawned, {text}.*\n$"
            )
            self.assertFalse(any(map(is_running, map(int, result.stdout.split()))))

    def test_a_childs_failure_without_mpiexec(self) -> None:
        self.assert_fails(run(PROBE, "fail", "late"), 5, "in a spawned job, rank 1 .* status 5")
        result = run(PROBE, "fail", "crash", env={"MISSIVE_NETWORK_TIMEOUT": "3"})
        self.assert_fails(result, 1, r"rank 0 on .* lost rank \d of another job")

    def test_a_parent_that_does_not_finalize_takes_its_children_along(self) -> None:
        for process in map(int, self.output(run(PROBE, "fail", "desert")).split()):
            self.await_that(partial(has_ended, process))

    def test_they_listen_on_loopback_and_end_with_a_killed_parent(self) -> None:
        loopback = {"0100007F", "00000000000000000000000001000000"}
        for start in STARTS:
            job = self.start("env", "-u", "MISSIVE_INTERFACES", *start, PROBE, "fail", "never")
            processes = job.read_numbers(3)
            for process in processes:
                self.assertIn("0100007F", listening_addresses(process))
                self.assertLessEqual(listening_addresses(process), loopback)
            job.process.send_signal(signal.SIGKILL)
            for process in processes:
                self.await_that(partial(has_ended, process))

    def test_a_launcher_of_another_version_is_refused(self) -> None:
        (self.folder / "bin").symlink_to(BUILD / "bin")
        result = run(PROBE, "talk", env=other_libraries(self.folder))
        self.assertRegex(result.stderr, "OLD! protocol.* but its launcher.*MPI_ERR_SPAWN")


if __name__ == "__main__":
    main()
