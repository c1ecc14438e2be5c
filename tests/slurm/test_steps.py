"""Jobs under a real Slurm of two nodes."""

import os
import shlex
import signal
from pathlib import Path

from beds import PROBE_ACTIONS, BedTest, main_inside
from jobs import JOB_PROBE, MISSIVE, MPI_PROBE, MPIEXEC, is_running, run

PROBE = (JOB_PROBE, *PROBE_ACTIONS)
SALLOC = ("salloc", "--quiet", "--nodes=2", "--ntasks-per-node=2")
BLOCKS = ["node1", "node1", "node2", "node2"]
# What srun says to --cpu-bind=none here, where the nodes have more CPUs than the machine.
NO_BINDING = "srun: cluster configuration lacks support for cpu binding\n"


class Slurm(BedTest):
    def test_srun(self) -> None:
        for interface in "pmi2", "pmix":
            for order, hosts in ("block", BLOCKS), ("cyclic", ["node1", "node2"] * 2):
                with self.subTest(f"{interface} {order}"):
                    srun = ("srun", f"--mpi={interface}", f"--distribution={order}")
                    result = run(*SALLOC, *srun, MISSIVE, "exec", *PROBE)
                    self.assertEqual(self.hosts_of(result), hosts)

    def test_an_mpi_program(self) -> None:
        for launcher in ("srun", "--mpi=pmi2"), ("srun", "--mpi=pmix"), (str(MPIEXEC),):
            self.assert_ran_on_missive(run(*SALLOC, *launcher, MISSIVE, "exec", MPI_PROBE), 4)

    def test_pmi_1_works_with_slurm_too(self) -> None:
        result = run(*SALLOC, "srun", "--mpi=pmi2", *PROBE, env={"PMI_VERSION": "1"})
        self.assertEqual(self.hosts_of(result), BLOCKS)

    def test_an_abort_ends_the_step(self) -> None:
        script = '[ $SLURM_PROCID = 3 ] && exec "$0" abort=7; exec "$0" wait'
        for interface in "pmi2", "pmix":
            result = run(*SALLOC, "srun", f"--mpi={interface}", "sh", "-c", script, JOB_PROBE)
            self.assertIn("rank 3 aborted the job with code 7", result.stderr)
            # Slurm kills all ranks, and may be quicker than the one that aborts.
            self.assertIn(result.returncode, (7, 137))

    def test_srun_without_pmi_is_refused(self) -> None:
        self.assert_fails(run(*SALLOC, "srun", "--mpi=none", *PROBE), 1, "srun --mpi=pmi2")

    def test_a_plain_run_is_a_job_of_one(self) -> None:
        self.assertEqual(self.hosts_of(run(*SALLOC, *PROBE)), ["login"])
        twice = ("sh", "-c", '"$0" report leave && "$0" report leave', JOB_PROBE)
        for interface in "none", "pmi2", "pmix":
            result = run("srun", "--ntasks=1", f"--mpi={interface}", *twice)
            self.assertEqual(self.lines(result), ["rank 0 of 1 app 0 crowded 0"] * 2)

    def test_mpiexec_finds_the_allocation(self) -> None:
        result = run(*SALLOC, MPIEXEC, *PROBE)
        self.assertEqual(self.hosts_of(result), BLOCKS)
        self.assertEqual(result.stderr.replace(NO_BINDING, ""), "")
        result = run(*SALLOC, MPIEXEC, "--fan-out", 1, "-ppn", 1, "hostname")
        self.assertEqual(self.lines(result), ["node1", "node2"])

    def test_mpiexec_in_a_batch_script_and_in_a_step(self) -> None:
        command = shlex.join(map(str, (MPIEXEC, *PROBE)))
        batch = (
            "sbatch",
            "--quiet",
            "--wait",
            *SALLOC[2:],
            "--output=/run/batch.out",
            "--error=/dev/null",
        )
        self.output(run(*batch, "--wrap", command))
        self.assertEqual(self.hosts_of(run("cat", "/run/batch.out")), BLOCKS)
        step = ("srun", "--mpi=pmix", "-N1", "-n1", "--ntasks-per-node=1")
        self.assertEqual(self.hosts_of(run(*SALLOC, *step, MPIEXEC, "-ppn", 2, *PROBE)), BLOCKS)

    def test_any_bytes_cross_srun(self) -> None:
        script = '"$0" -ppn 1 cat < "$0" | cmp - "$0"'
        self.output(run(*SALLOC, "sh", "-c", script, MPIEXEC))

    def test_a_failure_ends_the_job(self) -> None:
        result = run(*SALLOC, MPIEXEC, "-n", 3, JOB_PROBE, "wait", ":", JOB_PROBE, "abort=7")
        self.assert_fails(result, 7, "missive: node2: rank 3 aborted")
        self.assertEqual(run("pgrep", "-x", "job_probe").stdout, "")

    def test_nothing_survives_sigkill_of_mpiexec(self) -> None:
        # The allocation outlives mpiexec, so it isn't Slurm that ends the ranks.
        script = '"$@" & echo $!; read x'
        waiter = (JOB_PROBE, "pid", "flush", "wait")
        job = self.start(*SALLOC, "sh", "-c", script, "sh", MPIEXEC, "--host-timeout=99", *waiter)
        processes = job.read_numbers(5)
        (front,) = (pid for pid in processes if Path(f"/proc/{pid}/exe").samefile(MPIEXEC))
        os.kill(front, signal.SIGKILL)
        self.await_that(lambda: not any(map(is_running, processes)))
        self.output(job.finish(b"\n"))


if __name__ == "__main__":
    main_inside("slurm-local")
