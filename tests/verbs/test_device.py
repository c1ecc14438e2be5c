"""What is particular to RDMA: pinned memory, queues, old libraries, several devices, failures."""

from pathlib import Path

from guest import VERBS_PROBE, Counters, GuestTest, over_verbs
from jobs import MISSIVE, MPI_PROBE, MPIEXEC, Result, Running, Word, is_running, run

LIBRARY = Path("/usr/lib/x86_64-linux-gnu/libibverbs.so.1")
POOL_KIB = 3072
ON_TWO_HOSTS = ("env", "MISSIVE_INTERFACES=lo", MPIEXEC, "--launcher", "fork", "--host", "a,b")


class DeviceTest(GuestTest):
    def probe(self, *words: Word, settings: tuple[str, ...] = ()) -> Result:
        return run(*over_verbs(2, *settings), VERBS_PROBE, *words, cwd=self.folder)

    def assert_passes(self, result: Result, notice: str | None = None) -> None:
        """The job succeeded, and said `notice` once or else nothing."""
        self.output(result)
        self.assertRegex(result.stderr, rf"\Amissive: .*{notice}.*\n\Z" if notice else r"\A\Z")


class Transfers(DeviceTest):
    def test_rdma_reads_more_than_the_largest_message_and_is_never_stale(self) -> None:
        size = (8 << 20) + 4097
        self.assert_passes(self.probe("remap", size))
        self.assertGreater(self.counters.packets(), 3 * size // 4096)
        self.assertLess(self.counters.sends(), 30)

    def test_the_doctor_tries_the_device(self) -> None:
        report = self.output(run("prlimit", "--memlock=8388608", MISSIVE, "doctor"))
        self.assertRegex(report, r"ok +verbs +port 1 of rxe\d: two ranks exchanged")
        self.assertRegex(report, r"warning +locked memory +the limit is 8192 KiB.*\n +Fix: ")

    def test_fork_and_system(self) -> None:
        self.assert_passes(self.probe("fork"))
        self.assertLess(self.counters.sends(), 30)

    def test_a_rank_that_computes_still_answers(self) -> None:
        self.assert_passes(self.probe("unattended"))

    def test_a_blocked_rank_sleeps(self) -> None:
        shares = self.lines(run(*over_verbs(2), MPI_PROBE, "idle"))
        self.assertLess(max(map(float, shares)), 0.5)

    def test_an_empty_receive_queue_only_delays(self) -> None:
        command = (*over_verbs(2, "MISSIVE_BACKGROUND_PROGRESS=0"), VERBS_PROBE, "flood", 5000)
        job = self.start("env", "-C", self.folder, *command)
        # Far more refusals than any finite count of retries allows.
        self.await_that(lambda: self.counters["rcvd_rnr_err"] > 50)
        (self.folder / "go").touch()
        self.assert_passes(job.finish())


class Memory(DeviceTest):
    def test_the_formulas_in_the_manual(self) -> None:
        for ranks in 2, 8:
            output = self.output(run(*over_verbs(ranks), VERBS_PROBE, "meet"))
            self.assertEqual(output, f"pinned {POOL_KIB}\n{ranks * (ranks - 1)}\n")

    def test_pinned_messages_stay_within_a_quarter_of_the_limit(self) -> None:
        # The kernel holds root to no limit, so only Missive does here.
        result = run("prlimit", f"--memlock={8 << 20}", *over_verbs(2), VERBS_PROBE, "crowd", 12)
        self.assert_passes(result, "copies messages over 2048 KiB")
        self.assertIn(int(result.stdout.split()[1]), range(512 + 1700, 512 + 2048))

    def test_an_ordinary_user_with_64_kib(self) -> None:
        result = self.run_as_ordinary_user(
            *("prlimit", "--memlock=65536", "env", "MISSIVE_TRANSPORTS=verbs", "bin/mpiexec"),
            *("-n", 3, "./mpi_probe", "alltoall", 40_001),
        )
        self.assert_passes(result, "rxe0 has 4 KiB of buffers.* limit is 64 KiB.*ulimit -l")
        self.assertGreater(self.counters.sends(), 6 * 160_000 // 512)

    def test_ranks_with_different_limits(self) -> None:
        trade = (MPI_PROBE, "trade", 40_001)
        result = run(*over_verbs(1), *trade, ":", "env", "MISSIVE_PINNED_LIMIT=65536", *trade)
        self.assert_passes(result)

    def test_no_memory_to_pin(self) -> None:
        result = run("prlimit", "--memlock=40960", *over_verbs(2), MPI_PROBE)
        self.assertNotEqual(result.returncode, 0)
        self.assertRegex(result.stderr, "limit is 40 KiB.*ulimit -l")


class Libraries(DeviceTest):
    def library_without(self, symbol: bytes) -> tuple[str]:
        self.assertIn(symbol, LIBRARY.read_bytes())
        (self.folder / LIBRARY.name).write_bytes(
            LIBRARY.read_bytes().replace(symbol, symbol.upper())
        )
        return (f"LD_LIBRARY_PATH={self.folder}",)

    def test_without_an_optional_symbol(self) -> None:
        result = self.probe("fork", settings=self.library_without(b"ibv_is_fork_initialized"))
        self.assert_passes(result, "copies large messages.*lacks ibv_is_fork_initialized")
        self.assertGreater(self.counters.sends(), 2 * 300_000 // 8192)

    def test_without_a_needed_symbol(self) -> None:
        result = self.probe("fork", settings=self.library_without(b"ibv_wc_status_str"))
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("libibverbs lacks ibv_wc_status_str", result.stderr)


class Devices(DeviceTest):
    def add_device(self, address: str) -> Counters:
        """Adds rxe1, with a smaller MTU than rxe0's."""
        script = f"""link add roce1 mtu 1500 type dummy
                     address add {address} dev roce1
                     link set roce1 up"""
        self.output(run("ip", "-batch", "-", stdin=script))
        self.addCleanup(run, "ip", "link", "delete", "roce1")
        self.output(run("rdma", "link", "add", "rxe1", "type", "rxe", "netdev", "roce1"))
        self.addCleanup(run, "rdma", "link", "delete", "rxe1")
        return Counters("rxe1")

    def test_the_better_address_wins_unless_a_device_is_named(self) -> None:
        second = self.add_device("fd77::1/64")
        self.assert_passes(self.probe("remap", 200_000))
        self.assertEqual(second.packets(), 0)
        self.assert_passes(self.probe("remap", 200_000, settings=("MISSIVE_VERBS_DEVICES=rxe1",)))
        self.assertGreater(second.packets(), 3 * 200_000 // 1024)

    def test_a_wrong_name_or_index(self) -> None:
        for setting in "MISSIVE_VERBS_DEVICES=mlx5_9", "MISSIVE_VERBS_GID_INDEX=9":
            result = self.probe("fork", settings=(setting,))
            self.assertNotEqual(result.returncode, 0)
            self.assertRegex(result.stderr, f"rxe0: .*{setting.partition('=')[0]}")

    def cut_link_of(self, job: Running) -> None:
        self.output(run("ip", "address", "flush", "roce1"))
        (self.folder / "go").touch()
        self.assert_fails(job.finish(), 1, r"rank \d on (a|b) lost rank \d on (a|b): rxe1: ")

    def start_on_new_device(self, *words: Word) -> Running:
        self.counters = self.add_device("10.78.0.1/24")
        settings = ("-C", self.folder, "MISSIVE_VERBS_DEVICES=rxe1")
        return self.start("env", *settings, *ON_TWO_HOSTS, VERBS_PROBE, *words)

    def test_a_link_that_is_cut_in_mid_transfer_ends_the_job(self) -> None:
        job = self.start_on_new_device("endless")
        ranks = job.read_numbers(2)
        self.cut_link_of(job)
        self.assertFalse(any(map(is_running, ranks)))

    def test_so_does_one_that_only_finalizing_needs(self) -> None:
        job = self.start_on_new_device("flood", 0)
        self.await_that(lambda: self.counters.sends() >= 3)
        self.cut_link_of(job)


class Choice(DeviceTest):
    def test_verbs_between_hosts_and_never_within_one(self) -> None:
        self.assert_passes(run(MPIEXEC, "-n", 2, MPI_PROBE, "alltoall", 50_000))
        self.assertEqual(self.counters.packets(), 0)
        self.assert_passes(run(*ON_TWO_HOSTS, "-ppn", 2, MPI_PROBE, "alltoall", 50_000))
        self.assertGreater(self.counters.packets(), 8 * 200_000 // 4096)

    def test_tcp_if_too_little_may_be_pinned(self) -> None:
        job = (*ON_TWO_HOSTS, "-ppn", 2, MPI_PROBE, "alltoall", 50_000)
        result = run("prlimit", "--memlock=65536", *job)
        self.assert_passes(result, "using TCP instead of rxe0: .* limit is 64 KiB")
        self.assertEqual(self.counters.packets(), 0)
