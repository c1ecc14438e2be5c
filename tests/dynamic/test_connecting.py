"""Jobs that were started apart, and meet."""

import random
import socket
import subprocess
import time

from beds import other_libraries
from jobs import BUILD, MPIEXEC, TIME_LIMIT, JobTest, Running, Word, main, run

PROBE = BUILD / "tests/dynamic/dynamic_probe"
IMPATIENT = ("env", "MISSIVE_NETWORK_TIMEOUT=3")


class Connecting(JobTest):
    def serve(self, clients: int, *start: Word) -> tuple[Running, str]:
        """The server, and its port's name. Its service is this test's folder."""
        server = self.start(*start, PROBE, "serve", self.folder, clients)
        return server, server.output.readline().decode().strip()

    def test_clients_find_a_server_by_name(self) -> None:
        server, _ = self.serve(4, MPIEXEC, "-n", 2)
        clients = [self.start(MPIEXEC, "-n", n, PROBE, "call", self.folder) for n in (1, 2, 3)]
        self.output(run(PROBE, "call", self.folder))
        for client in clients:
            self.output(client.finish())
        self.assertEqual(self.lines(server.finish()), [f"served {n}" for n in (1, 1, 2, 3)])

    def test_a_killed_server_leaves_neither_name_nor_port(self) -> None:
        server, port = self.serve(1)
        server.process.kill()
        server.finish()
        self.assertRegex(run(PROBE, "call", self.folder).stderr, "no running process.*MPI_ERR_NAME")
        result = run(PROBE, "call", "", env={"PORT": port})
        self.assertRegex(result.stderr, "nobody answers there.*MPI_ERR_PORT")

    def test_unrelated_jobs_may_publish_one_name(self) -> None:
        first, _ = self.serve(1)
        second, _ = self.serve(0)
        self.output(second.finish())
        self.output(run(PROBE, "call", self.folder))
        self.assertEqual(self.output(first.finish()), "served 1\n")

    def test_a_call_that_nobody_accepts_times_out(self) -> None:
        self.serve(0)
        result = run(PROBE, "call", self.folder, "timeout=1")
        self.assertRegex(result.stderr, "not accepted within 1 s.*MPI_ERR_PORT")

    def test_strangers_garbage_and_other_versions_are_dropped(self) -> None:
        server, port = self.serve(1)
        word, secret, machine, loopback, *_ = port.split(":")
        garbage = random.Random(1).randbytes(1000)
        for noise in [b"", garbage, b"missive\n" + garbage, b"missive\n"] * 20:
            caller = socket.create_connection(("127.0.0.1", int(loopback[-4:], 16)))
            self.addCleanup(caller.close)
            caller.sendall(noise)
        wrong = f"{word}:{secret[::-1]}:{machine}:{loopback}"
        result = run(PROBE, "call", "", env={"PORT": wrong})
        self.assertRegex(result.stderr, "another secret.*MPI_ERR_PORT")

        result = run(PROBE, "call", "", env={"PORT": port, **other_libraries(self.folder)})
        self.assertRegex(result.stderr, "OLD! protocol.* but the other runs.*MPI_ERR_PORT")
        self.assertNotIn(secret, result.stderr)

        self.output(run(PROBE, "call", self.folder))
        self.assertEqual(self.output(server.finish()), "served 1\n")

    def test_a_server_fails_with_a_connected_client_only(self) -> None:
        server, _ = self.serve(2, *IMPATIENT)
        run(PROBE, "call", self.folder, "afterwards")
        # Longer than a server takes to judge a connection that has closed.
        time.sleep(1)
        self.assertIsNone(server.process.poll())
        run(PROBE, "call", self.folder, "connected")
        result = server.finish()
        self.assertEqual(result.stdout, "served 1\n")
        self.assert_fails(result, 1, "lost rank 0 of another job")

    def test_joining_over_a_socket(self) -> None:
        processes = []
        for end in socket.socketpair():
            with end:
                processes.append(
                    subprocess.Popen([PROBE, "join"], stdin=end.fileno(), stdout=subprocess.PIPE)
                )
                self.addCleanup(processes[-1].kill)
        said = sorted(process.communicate(timeout=TIME_LIMIT)[0] for process in processes)
        self.assertEqual(said, [b"", b"2 together\n"])
        self.assertEqual([process.returncode for process in processes], [0, 0])


if __name__ == "__main__":
    main()
