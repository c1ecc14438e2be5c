"""Each classic mistake gets the right diagnosis."""

import signal
from typing import NamedTuple

from catalogue import BUGGY, DEADLOCK, ON_HOSTS, SLOW, CatalogueTest, source_line
from jobs import MPIEXEC, main, run

WORLD = "on MPI_COMM_WORLD"


class Bug(NamedTuple):
    scenario: str
    ranks: int
    phrases: list[str]
    options: tuple[str, ...] = ()


DEADLOCKS = [
    Bug("all_receive_first", 3, [
        "ranks 0-2: in MPI_Recv at ", f"{source_line('receive')} (receive)",
        f"rank 0 waits for a message from rank 2 with tag 0 {WORLD}",
        "3 ranks wait for each other in a circle: 0 -> 2 -> 1 -> 0."]),
    Bug("all_send_first", 2, [
        "ranks 0-1: in MPI_Send at ", source_line("large send"),
        f"rank 1 waits to send 1024 KiB to rank 0 with tag 4 {WORLD}", "use MPI_Sendrecv"]),
    Bug("synchronous_send_to_self", 1, ["rank 0: in MPI_Ssend at", "Rank 0 waits for itself."]),
    Bug("wrong_tag", 2, [
        f"with tag 8 {WORLD}, and has one from rank 0 with tag 7 {WORLD}: only the tag differs",
        "in MPI_Finalize at", source_line("finalize")]),
    Bug("wrong_source", 3, ["has one from rank 2 with tag 1", "only the source differs"]),
    Bug("wrong_destination", 3, ["One like it went to rank 2", "Finalized early: rank 0."]),
    Bug("wrong_communicator", 2, [
        "from rank 0 (member 1) with tag 3 on halo?[2J, and", "only the communicator differs"]),
    Bug("one_message_too_few", 3, [
        "from any rank with any tag", "Rank 0 waits for any rank, but all others have finalized"]),
    Bug("probe_for_nothing", 2, ["in MPI_Probe at", "from rank 1 with tag 5", "0 -> 1 -> 0"]),
    Bug("wait_before_sending", 2, ["in MPI_Waitall at", "from rank 0 with tag 2", "0 -> 1 -> 0"]),
    Bug("persistent_send_never_started", 2, [
        "rank 1: in MPI_Wait at", "from rank 0 with tag 9", "Finalized early: rank 0."]),
    Bug("skipped_barrier", 4, [
        f"collective number 1 {WORLD}. Missing: rank 2 (in MPI_Finalize).",
        "Waiting: ranks 0-1, 3 (in MPI_Barrier)"]),
    Bug("one_iteration_too_few", 3, [f"number 600 {WORLD}. Missing: rank 1 (in MPI_Finalize)."]),
    Bug("skipped_nonblocking_collective", 3, [
        "Missing: rank 0 (in MPI_Finalize). Waiting: ranks 1-2 (in MPI_Wait)"]),
    Bug("different_collectives", 3, [
        f"different calls as collective number 1 {WORLD}: rank 0 (in MPI_Reduce), "
        "ranks 1-2 (in MPI_Bcast)"]),
    Bug("different_roots", 2, ["its root or its counts", "Still in it: ranks 0-1 (in MPI_Bcast)"]),
    Bug("collectives_in_different_orders", 2, [
        f"{WORLD}. Missing: rank 1", "on unnamed communicator", "Missing: rank 0", "0 -> 1 -> 0"]),
    Bug("receive_from_broadcast", 2, ["Missing: rank 1 (in MPI_Recv)", "0 -> 1 -> 0"]),
    Bug("joins_a_stuck_thread", 2, ["ranks 0-1: in MPI_Recv at", "from rank 1 with tag 6"]),
    Bug("generalized_request_never_completed", 2, ["ranks 0-1: in MPI_Wait at"]),
    Bug("skipped_fence", 3, ["ranks 0, 2: in MPI_Win_fence at", "rank 1: in MPI_Finalize at"]),
]  # fmt: skip
ACROSS_HOSTS = ("all_receive_first", "all_send_first", "wrong_destination", "skipped_barrier")

MISMATCHES = [
    Bug("wrong_datatype", 2, [
        "rank 1 aborted", f"message from rank 0 with tag 2 {WORLD} was sent as int32",
        "received as float32"]),
    Bug("wrong_field_in_a_held_message", 2, [
        "element 2 of", "sent as float64, but is received as int64", "Found in MPI_Recv at",
        source_line("held message")]),
    Bug("wrong_datatype_in_a_collective", 3, [
        "element 0 is int32 on its rank 0, but float32 on its rank 2", "Found in MPI_Allreduce"]),
    Bug("different_counts", 3, ["gives 2 (8 bytes), but its rank 1 expects 3 (12 bytes)"]),
    Bug("wrong_count_in_a_list", 3, ["its rank 2 gives 1 (4 bytes), but its rank 0 expects 2"]),
    Bug("different_operations", 3, ["its rank 1 gives max, but its rank 0 gives sum"]),
    Bug("different_roots", 2, ["roots don't match", "its rank 1 names 0, but its rank 0 names 1"]),
    Bug("different_collectives", 2, [
        "its rank 1 makes a broadcast, but its rank 0 a reduce", source_line("other collective")]),
    Bug("leaked_request", 2, ["rank 0 aborted", f"a send to rank 1 with tag 11 {WORLD}"]),
]  # fmt: skip


class Mistakes(CatalogueTest):
    def diagnose(self, bug: Bug, status: int) -> None:
        result = run(MPIEXEC, *bug.options, "-n", bug.ranks, BUGGY, bug.scenario)
        for phrase in bug.phrases:
            self.assertIn(phrase, result.stderr)
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertLess(result.stderr.count("\n"), 20, result.stderr)
        if bug.scenario == "all_receive_first":
            self.assertEqual(result.stdout, "about to receive\n")

    def test_deadlocks(self) -> None:
        spread = [
            bug._replace(options=ON_HOSTS) for bug in DEADLOCKS if bug.scenario in ACROSS_HOSTS
        ]
        many = Bug(
            "all_receive_first",
            48,
            ["ranks 0-47: in MPI_Recv", "and 45 more like these", "48 ranks", "-> ... -> 0."],
        )
        self.all_at_once(lambda bug: self.diagnose(bug, DEADLOCK), [*DEADLOCKS, *spread, many])

    def test_mismatches(self) -> None:
        cases = [bug._replace(options=("--check",)) for bug in MISMATCHES]
        cases += [bug._replace(options=("--check", *ON_HOSTS)) for bug in MISMATCHES[1:3]]
        self.all_at_once(lambda bug: self.diagnose(bug, 1), cases)

    def test_what_matches_passes_the_check(self) -> None:
        self.assertEqual(
            self.output(run(MPIEXEC, "--check", "-n", 3, SLOW, "unlike_but_matching")), ""
        )

    def test_nothing_is_checked_unasked(self) -> None:
        for scenario in "wrong_datatype", "leaked_request":
            result = run(MPIEXEC, "-n", 2, BUGGY, scenario)
            self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_a_crash_prints_a_backtrace(self) -> None:
        self.assert_fails(
            run(MPIEXEC, "-n", 2, BUGGY, "null_pointer"),
            128 + signal.SIGSEGV,
            r"rank 1: signal 11 \(Segmentation fault\) at address \(nil\)\n"
            rf".*#0 store_at at .*{source_line('store')}\n"
            rf".*#1 null_pointer at .*{source_line('call')}\n",
        )
        self.assert_fails(run(BUGGY, "stack_overflow"), -signal.SIGSEGV, r"#9 recurse at ")

    def test_a_crash_that_is_handled_prints_none(self) -> None:
        cases: list[tuple[str, dict[str, str], int]] = [
            ("handles_its_own_crash", {}, 40 + signal.SIGABRT),
            ("stack_overflow", {"MISSIVE_BACKTRACE": "0"}, 128 + signal.SIGSEGV),
            ("null_pointer", {"HANDLE_CRASH_BEFORE_INIT": "1"}, 40 + signal.SIGSEGV),
        ]
        for scenario, variables, status in cases:
            result = run(MPIEXEC, "-n", 2, BUGGY, scenario, env=variables)
            self.assertEqual(result.returncode, status, result.stderr)
            self.assertNotIn("#0", result.stderr)


if __name__ == "__main__":
    main()
