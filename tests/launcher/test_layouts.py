"""Which ranks go to which hosts. All of these hosts are really this one."""

import socket

from beds import PROBE_ACTIONS, BedTest
from jobs import JOB_PROBE, MPIEXEC, main, run

HERE = (MPIEXEC, "--launcher", "fork")


class Layouts(BedTest):
    def layout(self, flags: str, **env: str) -> str:
        """Takes `P` for the probe."""
        words = flags.replace("P", " ".join(["P", *PROBE_ACTIONS])).split()
        command = [str(JOB_PROBE) if word == "P" else word for word in words]
        return "".join(self.hosts_of(run(*HERE, *command, env=env)))

    def test_slots_and_counts(self) -> None:
        for flags, hosts in {
            "-H a:2,b P": "aab",
            "-H a:2,b -n 7 P": "aabaaba",
            "-H a:2,b -n 2 P": "aa",
            "-H a,b,A -H c P": "abac",
            "-H a:3,b,a -ppn 2 P": "aabb",
            "-H a,b -ppn 2 -n 5 P": "aabba",
            "-H a,b --map-by ppr:2:node P": "aabb",
            "-H a:3,b:1 --map-by node P": "abaa",
            "-H a:2,b:2 --map-by node P": "abab",
            "-H a:2,b -n 1 P : -n 3 P": "aaba",
            "-H a,b -n 1 P : -H c:2 P : -n 2 P": "accba",
            "-H a,b,c,d,e,f,g --fan-out 2 P": "abcdefg",
        }.items():
            with self.subTest(flags):
                self.assertEqual(self.layout(flags), hosts)

    def test_a_slurm_allocation(self) -> None:
        job = {"SLURM_JOB_ID": "1", "SLURM_JOB_NODELIST": "n[09-10],m"}
        self.assertEqual(self.layout("P", **job, SLURM_TASKS_PER_NODE="1(x2),2"), "n09n10mm")
        self.assertEqual(self.layout("-H m P", **job), "m")

    def test_a_pbs_job_on_this_host_needs_no_launcher(self) -> None:
        nodes = self.folder / "nodes"
        nodes.write_text(f"{socket.gethostname()}.cluster.invalid\n" * 3)
        result = run(MPIEXEC, "--launcher-exec", "false", "echo", env={"PBS_NODEFILE": str(nodes)})
        self.assertEqual(self.output(result), "\n" * 3)

    def test_a_job_inside_a_rank_ignores_the_allocation(self) -> None:
        job = {"SLURM_JOB_ID": "1", "SLURM_JOB_NODELIST": "a,b"}
        result = run(*HERE, "-n", 1, *HERE, "-n", 2, JOB_PROBE, *PROBE_ACTIONS, env=job)
        self.assertEqual(self.hosts_of(result), [socket.gethostname()] * 2)

    def test_crowding_is_known_to_all(self) -> None:
        result = run("taskset", "1", *HERE, "-H", "a,b:2", JOB_PROBE, "report", "locate", "leave")
        lines = self.lines(result)
        self.assertEqual([line[-1] for line in lines[3:]], ["0", "1", "1"])
        self.assertTrue(all(line.endswith("/true") for line in lines[:3]))

    def test_local_ranks(self) -> None:
        show = ("sh", "-c", "echo $MISSIVE_RANK $MISSIVE_LOCAL_RANK $MISSIVE_LOCAL_SIZE")
        result = run(*HERE, "-H", "a,b", "-n", 3, *show)
        self.assertEqual(self.lines(result), ["0 0 2", "1 0 1", "2 1 2"])

    def test_a_bad_hostfile_is_refused(self) -> None:
        hostfile = self.folder / "my hosts"
        self.assert_fails(run(*HERE, "-f", hostfile, "true"), 1, "my hosts: No such file")
        hostfile.write_text("a\n\n-oProxyCommand=true\n")
        self.assert_fails(run(*HERE, "-f", hostfile, "true"), 2, "my hosts, line 3: .*not a host")

    def test_a_launcher_that_talks_nonsense(self) -> None:
        launcher = self.folder / "launcher"
        for script, pattern in {
            "exec yes": "agent on a: .*no greeting",
            "echo missive-agent-greeting %": "agent on a: .*malformed",
            "exec sleep 100": "on a .*no answer",
        }.items():
            launcher.write_text(f"#!/bin/sh\n{script}\n")
            launcher.chmod(0o755)
            limit = 1 if "sleep" in script else 20
            result = run(
                MPIEXEC, "--launcher-exec", launcher, "--host-timeout", limit, "-H", "a", "true"
            )
            self.assert_fails(result, 1, pattern)


if __name__ == "__main__":
    main()
