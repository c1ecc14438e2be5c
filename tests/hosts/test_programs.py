"""MPI programs across ssh hosts, where only TCP connects them."""

import os
import sys
import time

from beds import BedTest, main_inside
from jobs import MISSIVE, MPI_PROBE, MPIEXEC, SOURCE, cached, run

THREE_HOSTS = (MPIEXEC, "--host", "host1,host2,host3")


class Programs(BedTest):
    def ip(self, command: str) -> None:
        self.output(run("ip", *command.split()))

    def test_the_mpi_suite(self) -> None:
        # One rank a host; then two hosts whose two ranks aren't neighbours.
        for ranks in 3, 5:
            with self.subTest(ranks):
                self.assert_mpi_suite_passes(*THREE_HOSTS, "-n", ranks)

    def test_the_actor_jobs(self) -> None:
        # mpiexec takes this for a batch job's hosts, and puts each rank on another.
        hosts = {"PBS_NODEFILE": os.environ["TESTBED_HOSTFILE"]}
        self.output(run(sys.executable, "-B", SOURCE / "tests/actors/test_jobs.py", env=hosts))

    def test_64_ranks_on_16_hosts(self) -> None:
        result = run(MPIEXEC, "--host", "host[1-16]:4", "--fan-out", 4, MPI_PROBE, "alltoall", 100)
        self.assertEqual(self.lines(result), ["exchanged"] * 64)

    def test_under_other_launchers(self) -> None:
        hydra = (str(cached("peers/mpich/bin/mpiexec")), "-hosts")
        mpirun = (
            str(cached("peers/openmpi/bin/mpirun")),
            "--allow-run-as-root",
            "--bind-to",
            "none",
            "-H",
        )
        for launcher in hydra, mpirun:
            result = run(*launcher, "host1:2,host2:2", "-n", 4, MISSIVE, "exec", MPI_PROBE)
            self.assert_ran_on_missive(result, 4)

    def test_the_first_failure_is_reported_and_not_its_effects(self) -> None:
        self.assert_fails(run(*THREE_HOSTS, MPI_PROBE, "abort", 42), 42, "host3: rank 2 aborted")
        self.assert_fails(run(*THREE_HOSTS, MPI_PROBE, "return", 5), 5, "host3: rank 2 .*status 5")

    def test_an_unreachable_host_and_cut_links(self) -> None:
        # Each of these takes the default time-out, so they run side by side.
        # Packets for this address vanish without an answer.
        self.ip("neighbour replace 10.78.0.99 lladdr 2:0:0:0:0:9 dev eth0")
        in_transfer = self.start(MPIEXEC, "-H", "host2,host16", MPI_PROBE, "stream", 1 << 20)
        in_transfer.read_numbers(2)
        idle = ("sh", "-c", "echo 1; exec sleep 100")
        in_tree = self.start(MPIEXEC, "--fan-out", 1, "-H", "host3,host16,host4", *idle)
        in_tree.read_numbers(3)
        start = time.monotonic()
        unreachable = self.start(MPIEXEC, "-H", "host5,10.78.0.99", *idle)
        self.ip("-n host16 link set eth0 down")
        try:
            self.assert_fails(in_tree.finish(), 1, "host3 has heard nothing from host16")
            self.assert_fails(unreachable.finish(), 1, "on 10.78.0.99 .*no answer")
            # The launcher or the transport may be the first to notice.
            result = in_transfer.finish()
            self.assertIn("host16", result.stderr)
            self.assertNotEqual(result.returncode, 0)
            self.assertLess(time.monotonic() - start, 50)
        finally:
            self.ip("-n host16 link set eth0 up")
            self.await_that(lambda: run("ssh", "host16", "true").returncode == 0)
        self.await_that(lambda: not any(self.leftovers(f"host{n}") for n in (1, 2, 3, 4, 5, 16)))


if __name__ == "__main__":
    main_inside("ssh-hosts", "16")
