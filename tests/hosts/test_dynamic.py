"""Jobs that meet across ssh hosts."""

from beds import BedTest, main_inside
from jobs import BUILD, MPIEXEC, run

PROBE = BUILD / "tests/dynamic/dynamic_probe"


class Dynamic(BedTest):
    def places(self, *words: str) -> list[str]:
        lines = self.lines(run(MPIEXEC, "-n", 1, *words))
        self.assertEqual(lines[3:], ["4 together"])
        return [line.split()[2] for line in lines[:3]]

    def test_children_go_to_spare_slots_or_named_hosts(self) -> None:
        spare = self.places("--host", "host1:2,host2,host3", str(PROBE), "locate")
        self.assertEqual(spare, ["host1", "host2", "host3"])
        named = self.places(str(PROBE), "locate", "host=host3:2,host1")
        self.assertEqual(named, ["host3", "host3", "host1"])

    def test_strangers_on_different_hosts_are_introduced(self) -> None:
        result = run(MPIEXEC, "--host", "host1,host2,host3", PROBE, "cousins", "both")
        self.assertEqual(self.output(result), "7 together\n")

    def test_a_port_is_called_from_other_hosts(self) -> None:
        server = self.start(MPIEXEC, "--host", "host1", PROBE, "serve", "service", 1)
        port = {"PORT": server.output.readline().decode().strip()}
        self.output(run(MPIEXEC, "--host", "host2,host3", PROBE, "call", "", env=port))
        self.assertEqual(self.output(server.finish()), "served 2\n")

    def test_a_remote_childs_failure_ends_everything(self) -> None:
        result = run(MPIEXEC, "-n", 1, "--host", "host1,host2,host3", PROBE, "fail", "abort")
        self.assert_fails(result, 7, "spawned, host3: rank 1 aborted")
        for host in "host1", "host2", "host3":
            self.assertEqual(self.leftovers(host), "")


if __name__ == "__main__":
    main_inside("ssh-hosts", "3")
