"""GPU buffers over verbs, on the stand-in for the CUDA driver."""

import unittest

from guest import GuestTest, over_verbs
from jobs import BUILD, run

CUDA = BUILD / "tests/cuda"


@unittest.skipUnless((CUDA / "test_cuda").exists(), "CUDA is left out of this build")
class GpuMemory(GuestTest):
    def exchange(self, *settings: str) -> None:
        far = (f"LD_LIBRARY_PATH={CUDA / 'stand_in'}", "MISSIVE_CUDA_IPC=0", *settings)
        self.output(run(*over_verbs(2, *far), CUDA / "test_cuda", "--abort", "[rdma]"))
        self.assertGreater(self.counters.packets(), 12 * 1_200_000 // 4096)

    def test_it_is_registered_where_the_device_allows(self) -> None:
        self.exchange("STAND_IN_PEER_MEMORY=1")

    def test_it_is_staged_where_the_device_refuses(self) -> None:
        self.exchange()

    def test_it_is_staged_on_request(self) -> None:
        self.exchange("STAND_IN_PEER_MEMORY=1", "MISSIVE_CUDA_RDMA=0")
