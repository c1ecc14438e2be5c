"""What the tests in the Soft-RoCE guest share. They change the kernel's settings."""

import socket
import time
from pathlib import Path

from jobs import BUILD, MPIEXEC, JobTest, Word

VERBS_PROBE = BUILD / "tests/verbs/verbs_probe"


def over_verbs(ranks: int, *settings: str) -> tuple[Word, ...]:
    """The start of a command whose ranks have no other transport."""
    return ("env", "MISSIVE_TRANSPORTS=verbs", *settings, MPIEXEC, "-n", ranks)


class Counters:
    """What a device has counted since this was made."""

    def __init__(self, device: str = "rxe0") -> None:
        self.folder = Path("/sys/class/infiniband", device, "ports/1/hw_counters")
        self.start = self.read()

    def read(self) -> dict[str, int]:
        # The kernel refreshes them every 10 ms.
        time.sleep(0.03)
        return {file.name: int(file.read_text()) for file in self.folder.iterdir()}

    def __getitem__(self, name: str) -> int:
        return self.read()[name] - self.start[name]

    def packets(self) -> int:
        """Those on the wire, of at most 4 KiB."""
        return self["rcvd_pkts"]

    def sends(self) -> int:
        """Those that filled a posted receive, unlike RDMA."""
        return self["rdma_recvs"]


class GuestTest(JobTest):
    def setUp(self) -> None:
        self.assertEqual(socket.gethostname(), "guest", "run this under tests/testbeds/rdma-guest")
        super().setUp()
        self.counters = Counters()
