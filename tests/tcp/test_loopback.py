"""Jobs on one host that are told to use TCP."""

import os
import signal
import time

from jobs import BUILD, MPIEXEC, NETWORK_PROBE, JobTest, Result, Word, main, run

TCP = ("env", "MISSIVE_TRANSPORTS=tcp")


def over_tcp(ranks: int, *command: Word) -> Result:
    return run(*TCP, MPIEXEC, "--timeout", 50, "-n", ranks, *command)


class Loopback(JobTest):
    def test_a_job_on_shared_memory_has_no_ip_socket(self) -> None:
        for setting in "", "shm", "tcp,shm":
            env = {"MISSIVE_TRANSPORTS": setting}
            lines = self.lines(run(MPIEXEC, "-n", 3, NETWORK_PROBE, "alltoall", env=env))
            self.assertEqual([line.split()[2::2] for line in lines], [["0"]] * 3)

    def test_it_listens_on_loopback_only_and_connects_each_pair_once(self) -> None:
        unguided = ("env", "-u", "MISSIVE_INTERFACES")
        lines = self.lines(over_tcp(4, *unguided, NETWORK_PROBE, "alltoall"))
        self.assertEqual(len(lines), 4)
        for _, _, connections, _, *doors in map(str.split, lines):
            # A socket that lost a simultaneous connect may not be closed yet.
            self.assertIn(int(connections), range(3, 7))
            self.assertIn(doors, (["127.0.0.1"], ["127.0.0.1", "::1"]))

    def test_bad_settings_are_explained(self) -> None:
        hosts = (MPIEXEC, "--launcher", "fork", "-H", "a,b", NETWORK_PROBE, "report")
        for setting, pattern in {
            "MISSIVE_TRANSPORTS=tcp,udp": "must be a list of shm, tcp and verbs",
            "MISSIVE_TRANSPORTS=shm": "several hosts: add tcp or verbs",
            "MISSIVE_INTERFACES=none0": 'cannot listen on "none0"',
        }.items():
            result = run("env", setting, *hosts)
            self.assertRegex(result.stderr, pattern)
            self.assertNotEqual(result.returncode, 0)

    def test_messages_move_while_a_rank_computes(self) -> None:
        for scenario in "burst", "sender_computes", "receiver_computes":
            self.output(over_tcp(2, NETWORK_PROBE, scenario, self.folder / scenario))

    def test_a_burst_leaves_without_the_background_thread(self) -> None:
        unaided = ("env", "MISSIVE_BACKGROUND_PROGRESS=0")
        self.output(over_tcp(2, *unaided, NETWORK_PROBE, "burst", self.folder / "received"))

    def test_unreceived_messages_spoil_no_finalize(self) -> None:
        for ranks in 2, 3, 5, 8:
            result = over_tcp(ranks, NETWORK_PROBE, "litter")
            self.assertEqual(self.output(result) + result.stderr, "")

    def test_a_stopped_rank_is_waited_for(self) -> None:
        impatient = (*TCP, "MISSIVE_NETWORK_TIMEOUT=3")
        job = self.start(*impatient, MPIEXEC, "-n", 2, NETWORK_PROBE, "stop")
        (stopped,) = job.read_numbers(1)
        time.sleep(8)
        os.kill(stopped, signal.SIGCONT)
        self.output(job.finish())

    def test_threads(self) -> None:
        program = BUILD / "tests/threads/thread_tests"
        for kind, spin in ("stress", 0), ("stress", 1000), ("progress", 1000):
            folder = self.folder / f"{kind} {spin}"
            folder.mkdir()
            setting = ("env", f"MISSIVE_SPIN_MICROSECONDS={spin}")
            result = over_tcp(2, *setting, program, kind, "multiple", 1, folder)
            self.assertEqual(self.output(result).split()[-1], "passed")


if __name__ == "__main__":
    main()
