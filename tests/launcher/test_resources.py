"""MPI jobs in tight places, and what a rank costs."""

from pathlib import Path

from jobs import BUILD, MPI_PROBE, MPIEXEC, JobTest, Result, Word, main, missing, run


class Resources(JobTest):
    def run_with_descriptors(self, limit: int, *words: Word) -> Result:
        return self.run_as_ordinary_user("prlimit", f"--nofile={limit}", "bin/mpiexec", *words)

    def test_a_blocked_rank_uses_under_2_percent_of_a_core(self) -> None:
        shares = [float(line) for line in self.lines(run(MPIEXEC, "-n", 2, MPI_PROBE, "idle"))]
        self.assertLess(max(shares), 0.02)

    def test_a_rank_starts_in_under_10_mib(self) -> None:
        for ranks in 2, 64:
            sizes = [
                int(line) for line in self.lines(run(MPIEXEC, "-n", ranks, MPI_PROBE, "memory"))
            ]
            self.assertLess(max(sizes), 10 * 1024)

    def test_256_ranks(self) -> None:
        result = run(MPIEXEC, "-n", 256, MPI_PROBE, "alltoall", 3)
        self.assertEqual(self.lines(result), ["exchanged"] * 256)

    def test_256_ranks_as_an_ordinary_user_with_1024_descriptors(self) -> None:
        result = self.run_with_descriptors(1024, "-n", 256, "./mpi_probe", "alltoall", 3)
        self.assertEqual(self.lines(result), ["exchanged"] * 256)

    def test_too_few_descriptors(self) -> None:
        result = self.run_with_descriptors(64, "-n", 32, "./mpi_probe")
        self.assert_fails(result, 1, "32 ranks need 120 open files, but the hard limit is 64")

    def run_isolated(self, *command: Word) -> Result:
        """Runs with no network and a 1 MiB /dev/shm, and then lists the files that were left."""
        isolate = ("unshare", "--mount", "--net")
        if run(*isolate, "true").returncode != 0:
            missing("needs root, to make namespaces")
        script = """trap 'ls -A /dev/shm; ls -A' EXIT
                    mount -t tmpfs -o size=1m none /dev/shm && "$@" """
        env = {"TMPDIR": str(self.folder), "HOME": str(self.folder)}
        return run(*isolate, "sh", "-c", script, "sh", *command, cwd=self.folder, env=env)

    def test_16_ranks_with_a_tiny_dev_shm_and_no_network(self) -> None:
        result = self.run_isolated(MPIEXEC, "-n", 16, MPI_PROBE, "alltoall", 50001)
        self.assertEqual(self.lines(result), ["exchanged"] * 16)

    def test_no_file_is_left_after_sigkill(self) -> None:
        killer = ("timeout", "--foreground", "--signal=KILL", "0.5")
        result = self.run_isolated(*killer, MPIEXEC, "-n", 4, MPI_PROBE, "idle")
        self.assertEqual((result.returncode, result.stdout), (137, ""))

    def test_large_messages_arrive_when_kernel_copies_are_denied(self) -> None:
        deny = BUILD / "tests/launcher/without_kernel_copies"
        trade = (MPI_PROBE, "trade", "5000001")
        for first in deny, Path("env"):
            small_channels = {"MISSIVE_CHANNEL_BYTES": "16384"}
            result = run(MPIEXEC, first, *trade, ":", deny, *trade, env=small_channels)
            self.assertEqual((self.lines(result), result.stderr), (["exchanged"] * 2, ""))

    def test_ranks_blocked_in_mpi_end_with_the_one_that_fails(self) -> None:
        self.assert_fails(run(MPIEXEC, "-n", 4, MPI_PROBE, "abort", 7), 7, "rank 3 aborted")
        self.assert_fails(run(MPIEXEC, "-n", 4, MPI_PROBE, "exit", 0), 1, "rank 3 .*MPI_Finalize")


if __name__ == "__main__":
    main()
