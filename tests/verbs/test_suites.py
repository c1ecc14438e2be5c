"""The project's other suites, over verbs. The device's counters prove which way the data went."""

from guest import GuestTest, over_verbs
from jobs import BUILD, Word, run

TESTS = BUILD / "tests"


class Suites(GuestTest):
    def check(self, least_packets: int, *command: Word) -> None:
        self.output(run(*command, env={"TEST_OVER_VERBS": "1"}, cwd=self.folder))
        print(f"{self.counters.packets()} packets", end=" ", flush=True)
        self.assertGreater(self.counters.packets(), least_packets)

    def test_the_transport_contract(self) -> None:
        # That one is about the rings of shared memory, and takes as long as all the others.
        cases = "[#contract_test]~positions wrap around"
        self.check(10_000, TESTS / "unit/test_transports", "-#", cases)

    def test_the_traffic_model(self) -> None:
        self.check(5000, TESTS / "unit/test_messaging", "-#", "[#traffic_test]")

    def test_mpi(self) -> None:
        self.check(1000, *over_verbs(3), TESTS / "mpi/test_mpi", "--abort")

    def test_actors(self) -> None:
        self.check(1000, TESTS / "actors/test_actors", "[names],[lifetime],[mailboxes]")

    def test_actors_beside_mpi(self) -> None:
        self.check(10, *over_verbs(3), TESTS / "actors/actor_probe", "order", "AaMm")
