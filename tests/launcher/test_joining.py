"""How a process finds its job: under mpiexec, under other launchers, or alone."""

import os
import select
import shlex
import socket
import subprocess
import sys
from functools import partial

from jobs import JOB_PROBE, MISSIVE, MPIEXEC, TIME_LIMIT, JobTest, Result, hydra, main, run

CPUS = sorted(os.sched_getaffinity(0))
REPORT = (JOB_PROBE, "report", "leave")
ALONE = "rank 0 of 1 app 0 crowded 0"


class Joining(JobTest):
    def crowded(self, result: Result) -> set[str]:
        return {line.split()[-1] for line in self.lines(result)}

    def test_alone(self) -> None:
        self.assertEqual(self.lines(run(*REPORT)), [ALONE])
        self.assertEqual(self.lines(run(MISSIVE, "exec", *REPORT)), [ALONE])
        self.assertEqual(self.lines(run(*REPORT, env={"SLURM_NTASKS": "8"})), [ALONE])

    def test_ranks_agree_on_their_job(self) -> None:
        jobs = [
            set(self.lines(run(MPIEXEC, "-n", 3, JOB_PROBE, "identify", "leave"))) for _ in "ab"
        ]
        self.assertEqual([len(job) for job in jobs], [1, 1])
        self.assertNotEqual(jobs[0].pop().split()[0], jobs[1].pop().split()[0])

    def test_joining_waits_for_nobody(self) -> None:
        late = ("sh", "-c", 'read x; exec "$0" leave', JOB_PROBE)
        job = self.start(MPIEXEC, *late, ":", JOB_PROBE, "say=1", "leave")
        self.assertEqual(job.read_numbers(1), [1])
        self.output(job.finish())

    def test_ranks_wait_while_too_many_descriptors_are_in_flight(self) -> None:
        # The limit counts a user's unread descriptors, and these capabilities would lift it.
        unprivileged = ["setpriv", "--bounding-set=-sys_admin,-sys_resource"]
        launcher = (*(unprivileged if os.geteuid() == 0 else []), "prlimit", "--nofile=64")
        sender, receiver = socket.socketpair()
        with sender, receiver, open(os.devnull) as file:
            socket.send_fds(sender, [b"x"], [file.fileno()] * 100)
            job = self.start(*launcher, MPIEXEC, "-n", 2, *REPORT)
            self.assertEqual(select.select([job.output], [], [], 0.3)[0], [])
        self.assertEqual(len(self.lines(job.finish())), 2)

    def test_behind_a_wrapper_that_closes_descriptors(self) -> None:
        wrapper = (sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])")
        self.assertEqual(len(self.lines(run(MPIEXEC, "-n", 2, *wrapper, *REPORT))), 2)

    def test_crowding(self) -> None:
        self.assertEqual(self.crowded(run(MPIEXEC, "-n", len(CPUS) + 1, *REPORT)), {"1"})
        self.assertEqual(
            self.crowded(run("taskset", "-c", CPUS[0], MPIEXEC, "-n", 2, *REPORT)), {"1"}
        )
        stacked = ("--map-by", "ppr:2:hwthread", "-n", "2")
        self.assertEqual(self.crowded(run(MPIEXEC, *stacked, *REPORT)), {"1"})

    def test_joining_leaves_a_rank_unbound(self) -> None:
        show = "grep Cpus_allowed_list /proc/$PPID/status"
        result = run(MPIEXEC, "-n", 2, JOB_PROBE, f"system={show}", "leave")
        self.assertEqual(self.lines(result)[:2], self.lines(run("sh", "-c", show)) * 2)

    def test_a_child_cannot_take_its_parents_place(self) -> None:
        child = f"system={shlex.quote(str(JOB_PROBE))} abort=3"
        for launch in partial(run, MPIEXEC), partial(hydra, "mpich"):
            result = launch("-n", 2, JOB_PROBE, child, "leave")
            self.assertEqual(self.lines(result), ["child failed"] * 2)
            self.assertIn("joins only once", result.stderr)

    def test_a_job_inside_a_job(self) -> None:
        result = run(
            MPIEXEC, "-n", 2, MPIEXEC, "-n", 1, *REPORT, env={"PMI_FD": "9", "PMI_SIZE": "4"}
        )
        self.assertEqual(self.lines(result), [ALONE] * 2)

    def test_a_job_that_cannot_be_joined_is_not_run_as_jobs_of_one(self) -> None:
        for name in "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS", "PMI_SIZE", "PMIX_RANK":
            self.assert_fails(run(*REPORT, env={name: "4"}), 1, f"{name}=4.*Missive's mpiexec")
        one = {"OMPI_COMM_WORLD_SIZE": "1", "PMIX_RANK": "0"}
        self.assertEqual(self.lines(run(*REPORT, env=one)), [ALONE])

    def test_under_hydra(self) -> None:
        probe = (MISSIVE, "exec", *REPORT)
        for peer in "mpich", "intel":
            with self.subTest(peer):
                reports = self.lines(hydra(peer, "-n", 2, *probe, ":", "-n", 1, *probe))
                self.assertEqual(
                    [report.partition(" crowded")[0] for report in reports],
                    ["rank 0 of 3 app 0", "rank 1 of 3 app 0", "rank 2 of 3 app 1"],
                )

    def test_abort_under_hydra(self) -> None:
        result = hydra("mpich", "-n", 1, JOB_PROBE, "wait", ":", "-n", 1, JOB_PROBE, "abort=7")
        self.assert_fails(result, 7, "rank 1 aborted the job with code 7")

    def converse(self, *replies: str) -> Result:
        """Plays a PMI launcher to rank 0 of 2, which gets the replies and then a hang-up."""
        ours, theirs = socket.socketpair()
        ours.settimeout(TIME_LIMIT)
        env = {"PMI_FD": str(theirs.fileno()), "PMI_RANK": "0", "PMI_SIZE": "2"}
        with theirs:
            rank = subprocess.Popen(
                JOB_PROBE, env=env, pass_fds=[theirs.fileno()], stderr=subprocess.PIPE, text=True
            )
        with ours, ours.makefile() as requests:
            for reply in replies:
                requests.readline()
                ours.sendall(f"cmd={reply}\n".encode())
            requests.readline()
        errors = rank.communicate(timeout=TIME_LIMIT)[1]
        return Result(JOB_PROBE, rank.returncode, "", errors)

    def test_a_pmi_launcher_that_fails(self) -> None:
        self.assert_fails(self.converse(), 1, "broke off")
        self.assert_fails(self.converse("response_to_init rc=-1"), 1, "answered .*rc=-1")

    def test_a_launcher_that_has_only_pmi_2_is_asked_again(self) -> None:
        result = self.converse("response_to_init pmi_version=2 rc=-1", "response_to_init rc=-2")
        self.assert_fails(result, 1, "answered .*rc=-2")

    def test_a_pmix_job_without_its_server(self) -> None:
        result = run(*REPORT, env={"PMIX_NAMESPACE": "gone", "PMIX_RANK": "0"})
        self.assert_fails(result, 1, "PMIx.*Missive's mpiexec")


if __name__ == "__main__":
    main()
