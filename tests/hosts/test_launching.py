"""mpiexec and other launchers across three hosts, with a real ssh."""

import json
import os
import shutil
from pathlib import Path

from beds import PROBE_ACTIONS, BedTest, main_inside, other_version
from jobs import BUILD, JOB_PROBE, MISSIVE, MPIEXEC, Result, Word, cached, run

PROBE = (JOB_PROBE, *PROBE_ACTIONS)
ALL = (MPIEXEC, "--host", "host1,host2,host3")
WAITER = (JOB_PROBE, "say=1", "flush", "wait")


class Launching(BedTest):
    def assert_nothing_is_left(self) -> None:
        self.await_that(lambda: not any(self.leftovers(f"host{number}") for number in (1, 2, 3)))

    def test_ranks_run_where_they_were_sent(self) -> None:
        hostfile = self.folder / "hosts"
        hostfile.write_text("host2 slots=2\r\nlocalhost\nroot@10.78.0.3:1")
        result = run(MPIEXEC, "-f", hostfile, "-n", 5, "-l", "hostname")
        hosts = [line.split()[1] for line in self.lines(result)]
        self.assertEqual(hosts, ["host2", "host2", "host1", "host3", "host2"])

    def test_a_tree_of_agents(self) -> None:
        result = run(MPIEXEC, "--fan-out", 1, "-H", "host3,host1,host2", "-ppn", 2, *PROBE)
        self.assertEqual(self.hosts_of(result), ["host3"] * 2 + ["host1"] * 2 + ["host2"] * 2)

    def test_the_doctor_visits_each_host(self) -> None:
        result = run(MISSIVE, "doctor", "--json", "--hosts", "host[2-3]:2,host2,nobody@host1")
        states = {(row["host"], row["topic"]): row["state"] for row in json.loads(result.stdout)}
        self.assertEqual(states.pop(("nobody@host1", "reaching it")), "failed")
        for key in ("host2", "version"), ("host3", "shared memory"), ("", "between hosts"):
            self.assertEqual(states[key], "ok", result.stdout)
        self.assertNotIn("failed", states.values())
        self.assertEqual(result.returncode, 1)

    def test_a_pbs_allocation_is_found(self) -> None:
        env = {"PBS_NODEFILE": os.environ["TESTBED_HOSTFILE"]}
        self.assertEqual(self.hosts_of(run(MPIEXEC, *PROBE, env=env)), ["host1", "host2", "host3"])

    def test_arguments_environment_and_folder_arrive_as_they_are(self) -> None:
        # Each host has its own $TMPDIR, so this folder must lie elsewhere.
        folder = Path("/run/it's a $(folder)")
        for part in "bin/mpiexec", "lib/libmissive_audit.so":
            (folder / part).parent.mkdir(parents=True)
            shutil.copy(BUILD / part, folder / part)
        words = ["", "a b", "'\"$HOME`id`\\", "x\ny;*"]
        show = ("sh", "-c", 'printf "<%s>" "$@" "$ODD" "$PWD" "$SSH_AUTH_SOCK"', "sh")
        env = {"ODD": "a 'b'\n$c", "SSH_AUTH_SOCK": "/stays/here"}
        result = run(folder / "bin/mpiexec", "-H", "host2", *show, *words, env=env, cwd=folder)
        expected = "".join(f"<{word}>" for word in [*words, env["ODD"], folder, ""])
        self.assertEqual(self.output(result), expected)

    def test_input_and_output_cross_hosts(self) -> None:
        text = "".join(f"line {number}\n" for number in range(100_000))
        self.assertTrue(self.output(run(MPIEXEC, "-H", "host2,host3", "cat", stdin=text)) == text)

    def test_what_is_missing_on_a_host_is_named(self) -> None:
        cases: list[tuple[Result, int, str]] = [
            (run(*ALL, "--prefix", "/nowhere", "echo"), 1, "host[23] .*/nowhere/bin/mpiexec"),
            (run(*ALL, "echo", cwd=self.folder), 1, "host[23]: .*working folder"),
            (run(*ALL, "no-such-program"), 127, "host.: cannot run no-such-program"),
            (run(*ALL, "-H", "host9", "echo"), 1, "(?s)resolve.*cannot start ranks on host9"),
        ]
        for result, status, pattern in cases:
            self.assert_fails(result, status, pattern)
            self.assertEqual(result.stdout, "")

    def test_a_failure_ends_the_job_on_every_host(self) -> None:
        culprit = ("-H", "host3", JOB_PROBE, "read", "raise=11")
        job = self.start(MPIEXEC, *culprit, ":", "-H", "host1,host2", *WAITER)
        job.read_numbers(2)
        self.assert_fails(job.finish(), 139, "host3: rank 0 .*killed by signal 11")
        self.assertEqual(self.leftovers("host2"), "")

    def test_nothing_survives_sigkill_of_mpiexec(self) -> None:
        job = self.start(*ALL, "sh", "-c", "setsid sleep 100 & echo 1; wait")
        job.read_numbers(3)
        job.process.kill()
        self.assert_nothing_is_left()

    def test_a_lost_agent_ends_the_job(self) -> None:
        script = "echo 1; [ $MISSIVE_RANK = 2 ] && kill -KILL $PPID; exec sleep 100"
        self.assert_fails(run(*ALL, "sh", "-c", script), 1, "lost its connection to host3")
        self.assert_nothing_is_left()

    def test_an_agent_of_another_version(self) -> None:
        old = other_version(MPIEXEC, Path("/run/old/bin/mpiexec"))
        result = run(MPIEXEC, "--prefix", "/run/old", "-H", "host1,host2", "echo")
        pattern = f"on host2 runs .*OLD.* from {old}, .* on host1 runs .*wire.* from {MPIEXEC}"
        self.assert_fails(result, 1, pattern)

    def test_a_rank_of_another_version(self) -> None:
        old = other_version(BUILD / "lib/libmissive.so.0", Path("/run/old/lib/libmissive.so.0"))
        ranks = ("-n", 1, *PROBE, ":", "-n", 1, "env", f"LD_PRELOAD={old}", *PROBE)
        pattern = f"rank 1 on host2 runs .*OLD.* from {old}, but "
        self.assert_fails(run(*ALL, *ranks), 1, pattern + "its launcher on host2 .*/bin/mpiexec")
        self.assert_fails(self.hydra("mpich", *ranks), 1, pattern + "rank 0 on host1 .*libmissive")

    def hydra(self, peer: str, *words: Word, version: str = "") -> Result:
        root = cached(f"peers/{peer}")
        launcher = (root / "bin/mpiexec.hydra", "-hosts", "host1,host2", "-ppn", "1")
        return run(*launcher, *words, env={"I_MPI_ROOT": str(root), "PMI_VERSION": version})

    def test_under_hydra(self) -> None:
        job = ("-n", "5", MISSIVE, "exec", *PROBE)
        for result in (
            self.hydra("mpich", *job),
            self.hydra("mpich", *job, version="2"),
            self.hydra("mpich", "-pmi-port", *job),
            self.hydra("intel", *job),
        ):
            self.assertEqual(self.hosts_of(result), ["host1", "host2", "host1", "host2", "host1"])

    def test_under_open_mpi(self) -> None:
        mpirun = (
            cached("peers/openmpi") / "bin/mpirun",
            "--allow-run-as-root",
            "--bind-to",
            "none",
        )
        result = run(*mpirun, "-H", "host1:2,host2:1", MISSIVE, "exec", *PROBE)
        self.assertEqual(self.hosts_of(result), ["host1", "host1", "host2"])
        result = run(*mpirun, "-H", "host1:2", JOB_PROBE, f"system='{JOB_PROBE}'", "leave")
        self.assertEqual(self.lines(result), ["child failed"] * 2)
        self.assertIn("joins only once", result.stderr)
        result = run(*mpirun, "-H", "host1:2", "-n", 1, *WAITER, ":", "-n", 1, JOB_PROBE, "abort=7")
        self.assert_fails(result, 7, "rank 1 aborted")


if __name__ == "__main__":
    main_inside("ssh-hosts", "3")
