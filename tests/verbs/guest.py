"""What the tests in the Soft-RoCE guest share. They change the kernel's settings."""

import socket

from jobs import JobTest


class GuestTest(JobTest):
    def setUp(self) -> None:
        self.assertEqual(socket.gethostname(), "guest", "run this under tests/testbeds/rdma-guest")
        super().setUp()
