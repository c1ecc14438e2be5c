"""Kernel copies between an ordinary user's ranks, under the Yama module of the guest's kernel."""

import errno
import re
from pathlib import Path

from guest import GuestTest
from jobs import AS_ORDINARY_USER, Word, run

SCOPE = Path("/proc/sys/kernel/yama/ptrace_scope")
TRACING = Path("/sys/kernel/tracing")
INTEGERS = 250_001


class Yama(GuestTest):
    def trade(self, *wrapper: Word) -> list[int]:
        """Trades three large messages, and returns the result of each of the kernel's copies."""
        if not (TRACING / "trace").exists():
            self.output(run("mount", "-t", "tracefs", "none", TRACING))
        events = "sys_exit_process_vm_readv sys_exit_process_vm_writev"
        (TRACING / "set_event").write_text(events)
        self.addCleanup((TRACING / "set_event").write_text, "")
        (TRACING / "trace").write_text("")
        result = self.run_as_ordinary_user(
            *("env", "MISSIVE_CHANNEL_BYTES=16384", "bin/mpiexec", "-n", 2),
            *(*wrapper, "./mpi_probe", "trade", INTEGERS),
        )
        self.assertEqual((self.lines(result), result.stderr), (["exchanged"] * 2, ""))
        returned = re.findall(r"-> 0x(\w{1,16})$", (TRACING / "trace").read_text(), re.MULTILINE)
        return [int.from_bytes(int(word, 16).to_bytes(8), signed=True) for word in returned]

    def test_scope_1_admits_the_ranks_of_one_launcher(self) -> None:
        SCOPE.write_text("1")
        stranger = run(*AS_ORDINARY_USER, "sh", "-c", "head -c 0 /proc/$$/mem; exit $?")
        self.assert_fails(stranger, 1, "Permission denied")

        wrapper = self.folder / "wrapper"
        wrapper.write_text('#!/bin/sh\n"$@"\nexit $?\n')
        wrapper.chmod(0o755)
        wrappers: list[list[Word]] = [[], [wrapper]]
        for words in wrappers:
            with self.subTest(words):
                copies = self.trade(*words)
                self.assertGreater(min(copies), 0)
                self.assertGreaterEqual(sum(copies), 3 * 4 * INTEGERS)

    # The kernel never leaves this scope again, so the test's name sorts last.
    def test_scope_3_leaves_the_channel(self) -> None:
        SCOPE.write_text("3")
        self.assertEqual(set(self.trade()), {-errno.EPERM})
