"""A long job doesn't grow, and one that runs out of something says what."""

import os
import sys

from jobs import BUILD, MPIEXEC, JobTest, main, run

FOLDER = BUILD / "tests/survival"
SOAK_SECONDS = int(os.environ.get("SOAK_SECONDS", "8"))


class Endurance(JobTest):
    def test_a_mixed_soak_stays_flat(self) -> None:
        # Two hosts of two ranks have both shared memory and TCP.
        hosts = ("--launcher", "fork", "-H", "a:2,b:2")
        result = run(MPIEXEC, *hosts, FOLDER / "soak", SOAK_SECONDS, self.folder / "file")
        reports = [[int(word) for word in line.split()] for line in self.lines(result)]
        for rank in range(4):
            own = sorted(report[1:] for report in reports if report[0] == rank)
            print(f"rank {rank}: rounds, KiB, descriptors, mappings: {own}", file=sys.stderr)
            # Channels and pools fill up during the first half.
            middle, last = own[4], own[-1]
            self.assertGreater(last[0], middle[0])
            self.assertLess(last[1], middle[1] + 6144)
            self.assertLessEqual(last[2], middle[2])
            self.assertLessEqual(last[3], middle[3] + 8)

    def assert_explained(self, scenario: str, transport: str, pattern: str) -> None:
        with self.subTest(scenario, transport=transport):
            command = (MPIEXEC, "--timeout", 20, "-n", 2, FOLDER / "exhausting", scenario)
            env = {"MISSIVE_TRANSPORTS": transport, "MISSIVE_NETWORK_TIMEOUT": "3"}
            result = run(*command, env=env, cwd=self.folder)
            self.assertRegex(result.stderr, pattern)
            self.assertNotIn(result.returncode, (0, 124, 125), result.stderr)

    def test_running_out_of_memory(self) -> None:
        pattern = "rank [01].*: (out of memory|.*[Cc]annot allocate)"
        for purpose in "a_buffer", "a_window", "requests", "communicators", "unexpected_messages":
            for transport in "shm", "tcp":
                self.assert_explained(f"memory_for_{purpose}", transport, pattern)

    def test_a_program_may_go_on_after_running_out_of_memory(self) -> None:
        result = run(MPIEXEC, "-n", 2, FOLDER / "exhausting", "memory_for_requests_is_returned")
        self.assertEqual(self.lines(result), ["MPI_ERR_NO_MEM"] * 2)

    def test_running_out_of_descriptors(self) -> None:
        for purpose in "for_a_file", "to_connect", "to_accept":
            self.assert_explained(f"descriptors_{purpose}", "tcp", "rank [01].*open files")


if __name__ == "__main__":
    main()
