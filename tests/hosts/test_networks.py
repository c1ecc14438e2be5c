"""TCP between hosts. Some tests give the first two hosts an IPv6 link of their own, data0."""

import time
from pathlib import Path

from beds import BedTest, main_inside
from jobs import BUILD, MPIEXEC, NETWORK_PROBE, run

HOSTS = 16
THREE = (MPIEXEC, "-H", "host1,host2,host3")
PAIR = (MPIEXEC, "-H", "host1,host2", NETWORK_PROBE)
ON_DATA0 = ("env", "MISSIVE_INTERFACES=data0", "MISSIVE_NETWORK_TIMEOUT=3")


def ip(host: int, *commands: str) -> None:
    run("ip", "-n", f"host{host}", "-batch", "-", stdin="\n".join(commands)).check_returncode()


def bytes_sent() -> int:
    line = next(line for line in Path("/proc/net/dev").read_text().splitlines() if "eth0:" in line)
    return int(line.split()[9])


class Networks(BedTest):
    def lay_data0(self) -> None:
        ip(1, "link add data0 type veth peer name data0 netns host2")
        self.addCleanup(ip, 1, "link delete data0")
        for host in 1, 2:
            ip(host, f"address add fd00::{host}/64 dev data0 nodad", "link set data0 up")

    def test_the_contract_and_random_traffic(self) -> None:
        for program, file in ("transports", "contract_test"), ("messaging", "traffic_test"):
            before = bytes_sent()
            self.output(run(BUILD / f"tests/unit/test_{program}", "-#", f"[#{file}]"))
            self.assertGreater(bytes_sent() - before, 1_000_000)

    def test_the_mpi_suite_with_each_hosts_ranks_in_order(self) -> None:
        self.assert_mpi_suite_passes(*THREE, "-ppn", 2)

    def test_64_ranks_on_16_hosts_connect_only_as_needed(self) -> None:
        hosts = ",".join(f"host{number + 1}" for number in range(HOSTS))
        job = (MPIEXEC, "-H", hosts, "-ppn", 4, NETWORK_PROBE)
        # A barrier connects each host's leader with those 1, 2, 4 and 8 hosts to either side.
        for scenario, leader, other in ("report", 7, 0), ("alltoall", 60, 60):
            rows = [[*map(int, line.split()[:3])] for line in self.lines(run(*job, scenario))]
            self.assertEqual(sorted(row[:2] for row in rows), [[rank, 64] for rank in range(64)])
            for rank, _, connections in rows:
                expected = other if rank % 4 else leader
                # A socket that lost a simultaneous connect may not be closed yet.
                self.assertIn(connections, range(expected, 2 * expected + 1))

    def test_addresses_that_lead_nowhere_do_no_harm(self) -> None:
        for host in 1, 2, 3:
            # One address is the same on all hosts, like docker0's. The other's packets vanish.
            ip(
                host,
                "link add odd0 up type veth peer name odd1",
                "link set odd1 up",
                "address add 172.17.0.1/16 dev odd0",
                f"address add 10.79.0.{host}/24 dev odd0",
            )
            self.addCleanup(ip, host, "link delete odd0")
        lines = self.lines(run(*THREE, NETWORK_PROBE, "alltoall"))
        self.assertEqual(len(lines), 3)
        self.assertIn("172.17.0.1", lines[0])

    def test_ipv6(self) -> None:
        self.lay_data0()
        lines = self.lines(run(*ON_DATA0, *PAIR, "alltoall"))
        self.assertEqual([line.split()[4:] for line in lines], [["fd00::1"], ["fd00::2"]])

    def test_a_cut_link_ends_the_job(self) -> None:
        self.lay_data0()
        command = (*ON_DATA0, "MPIEXEC_ON_DEADLOCK=ignore", *PAIR)
        jobs = [self.start(*command, scenario) for scenario in ("flow", "idle")]
        for job in jobs:
            job.read_numbers(1)
        start = time.monotonic()
        ip(2, "link set data0 down")
        for job in jobs:
            self.assert_fails(job.finish(), 1, "on host. lost rank . on host.: its host has not")
        self.assertLess(time.monotonic() - start, 50)
        for host in "host1", "host2":
            self.assertEqual(self.leftovers(host), "")

    def test_an_unreachable_rank_ends_the_job(self) -> None:
        self.lay_data0()
        for host in 1, 2:
            ip(host, f"neighbour replace fd00::{3 - host} lladdr 2:0:0:0:0:9 dev data0")
        result = run(*ON_DATA0, *PAIR, "report")
        self.assert_fails(result, 1, "(?s)could not reach rank . on host. in 3 s.*fd00::")


if __name__ == "__main__":
    main_inside("ssh-hosts", str(HOSTS))
