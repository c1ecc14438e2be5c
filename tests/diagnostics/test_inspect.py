"""`missive inspect` shows a running job to its owner."""

import json
import os
import re
import signal
import socket
import sys
from pathlib import Path
from typing import Any

from catalogue import BUGGY, ON_HOSTS, SLOW, CatalogueTest
from jobs import AS_ORDINARY_USER, MISSIVE, MPIEXEC, Running, main, missing, run

STRANGER = """
import socket, sys
line = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
line.connect("\\0" + sys.argv[1])
print(len(line.recv(4096)))
"""


class Inspection(CatalogueTest):
    def busy_job(self, *options: str) -> Running:
        job = self.start(MPIEXEC, *options, "-n", 3, SLOW, "busy_mailboxes")
        job.read_numbers(1)
        return job

    def await_states(self, job: Running, states: list[str]) -> list[dict[str, Any]]:
        ranks: list[dict[str, Any]] = []

        def look() -> bool:
            ranks[:] = json.loads(self.output(run(MISSIVE, "inspect", job.process.pid, "--json")))[
                "ranks"
            ]
            return [rank["state"] for rank in ranks] == states

        self.await_that(look)
        return ranks

    def inspect_while_computing(self, options: tuple[str, ...]) -> None:
        job = self.busy_job(*options)
        first, second, third = self.await_states(job, ["running", "blocked", "blocked"])
        self.assertEqual(third["host"], "c" if options else socket.gethostname())
        (posted,) = first["posted_receives"]["first"]
        self.assertEqual(
            (posted["peer"], posted["tag"], posted["bytes"], posted["communicator"]),
            (None, 4, 100, '"edges" \ufffd'),
        )
        (held,) = first["unexpected_messages"]["first"]
        self.assertEqual((held["peer"], held["tag"], held["bytes"]), (1, 3, 4000))
        self.assertEqual(second["waits"][0]["call"], "MPI_Recv")
        self.assertRegex(second["waits"][0]["source"], r"slow_programs.c:\d+ \(receive_release\)")
        self.assertEqual(second["traffic"]["peers"], [{"peer": 0, "sent": 4080, "received": 0}])

        os.kill(third["pid"], signal.SIGSTOP)
        self.await_states(job, ["running", "blocked", "stopped"])
        table = run("sh", "-c", '"$0" inspect $1 | tr -d "\\377"', MISSIVE, job.process.pid).stdout
        os.kill(third["pid"], signal.SIGCONT)
        self.assertRegex(table, r"\n +0 +\S+ +\d+ +running +1 +1 +0 B +0 B\n")
        self.assertIn("rank 0 holds an unexpected 4000 B from rank 1 with tag 3", table)
        self.assertEqual(self.output(job.finish()), "")

    def test_a_job_that_computes(self) -> None:
        self.all_at_once(self.inspect_while_computing, [(), ON_HOSTS])

    def test_a_time_out_shows_the_job(self) -> None:
        options = ("--on-deadlock", "ignore", "--timeout", 4)
        result = run(MPIEXEC, *options, "-n", 2, BUGGY, "wrong_tag")
        self.assert_fails(result, 124, r"time-out of 4 s\n RANK")
        self.assertRegex(result.stderr, r"\n +1 +\S+ +\d+ +blocked +1 +1 .* MPI_Recv\n")
        self.assertIn("only the tag differs", result.stderr)

    def test_the_only_job_needs_no_name(self) -> None:
        # Other jobs' sockets don't show in a network namespace of its own.
        isolated = ("unshare", "--user", "--map-root-user", "--net", "sh", "-c")
        if run(*isolated, "true").returncode != 0:
            missing("this needs network namespaces")
        self.assert_fails(run(*isolated, '"$0" inspect', MISSIVE), 1, "found no job of yours")
        one = run(*isolated, '"$0" -n 1 "$1" inspect', MPIEXEC, MISSIVE)
        self.assertIn("rank 0: starting", self.output(one))
        two = run(*isolated, '"$0" -n 1 "$0" -n 1 "$1" inspect', MPIEXEC, MISSIVE)
        self.assert_fails(two, 2, r"you have 2 jobs here.*\n +\d+ .*mpiexec -n 1 ")

    def test_bad_names(self) -> None:
        self.assert_fails(run(MISSIVE, "inspect", os.getpid()), 1, "found no job")
        self.assert_fails(run(MISSIVE, "inspect", "--jason"), 2, 'not "--jason"')

    def test_only_the_owner_may_ask(self) -> None:
        if not AS_ORDINARY_USER:
            missing("only root can act as another user")
        job = self.busy_job()
        refusal = self.run_as_ordinary_user("bin/missive", "inspect", job.process.pid)
        self.assert_fails(refusal, 1, "only its owner may inspect it")
        sockets = re.findall(r"@(missive-(\d+)-inspection)", Path("/proc/net/unix").read_text())
        (name,) = {name for name, number in sockets if int(number) % 2**32 == job.process.pid}
        answer = self.run_as_ordinary_user(sys.executable, "-c", STRANGER, name)
        self.assertEqual(self.output(answer), "0\n")
        self.assertEqual(self.output(job.finish()), "")


if __name__ == "__main__":
    main()
