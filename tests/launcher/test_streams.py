"""Standard input, output and error."""

import os
import pty
import random
import signal
import subprocess
from collections import Counter
from pathlib import Path

from jobs import JOB_PROBE, MPIEXEC, TIME_LIMIT, JobTest, is_running, main, run


class Streams(JobTest):
    def test_lines_written_in_pieces_stay_whole(self) -> None:
        script = "printf a$MISSIVE_RANK; sleep 0.3; echo b$MISSIVE_RANK; echo c >&2"
        result = run(MPIEXEC, "-n", 3, "sh", "-c", script)
        self.assertEqual(self.lines(result), ["a0b0", "a1b1", "a2b2"])
        self.assertEqual(result.stderr, "c\n" * 3)

    def test_floods_of_short_and_long_lines_stay_whole(self) -> None:
        for width, count in (36, 20000), (300000, 5):
            line = f"head -c {width} /dev/zero | tr '\\0' $MISSIVE_RANK; echo"
            script = f"({line}) | awk '{{ for (i = 0; i < {count}; i++) print }}'"
            lines = Counter(self.lines(run(MPIEXEC, "-n", 4, "sh", "-c", script)))
            self.assertTrue(lines == {str(rank) * width: count for rank in range(4)})

    def test_last_line_without_a_newline(self) -> None:
        self.assertEqual(self.output(run(MPIEXEC, "-n", 1, "printf", "x")), "x")
        self.assertEqual(self.output(run(MPIEXEC, "-n", 3, "printf", "x")), "x\nx\nx")
        failure = run(MPIEXEC, "-n", 1, "sh", "-c", "printf x >&2; exit 3")
        self.assert_fails(failure, 3, r"\Ax\nmissive: (127.0.0.2: )?rank 0")

    def test_tags(self) -> None:
        result = run(MPIEXEC, "--tag-output", "-n", 2, "printf", r"a\n\nb")
        self.assertEqual(self.lines(result), ["[0] ", "[0] a", "[0] b", "[1] ", "[1] a", "[1] b"])

    def test_input_reaches_only_rank_0_byte_for_byte(self) -> None:
        data = random.Random(1).randbytes(3_000_000)
        command = [str(MPIEXEC), "-n", "3", "cat"]
        self.assertTrue(subprocess.check_output(command, input=data, timeout=TIME_LIMIT) == data)

    def test_a_prompt_shows_before_its_answer(self) -> None:
        job = self.start(MPIEXEC, "-n", 1, "sh", "-c", 'printf "name? "; read x; echo "hi $x"')
        self.assertEqual(job.output.read(6), b"name? ")
        self.assertEqual(self.output(job.finish(b"you\n")), "hi you\n")

    def test_an_open_line_does_not_silence_other_ranks_for_ever(self) -> None:
        go = self.folder / "go"
        job = self.start(
            *(MPIEXEC, "sh", "-c", "printf open; read x"),
            *(":", "sh", "-c", 'until [ -e "$0" ]; do sleep 0.01; done; echo other', go),
        )
        self.assertEqual(job.output.read(4), b"open")
        go.touch()
        self.assertEqual(job.output.read(7), b"\nother\n")

    def test_an_endless_line_takes_bounded_memory(self) -> None:
        job = self.start(MPIEXEC, "-n", 1, "sh", "-c", "echo $PPID; exec cat /dev/zero")
        (keeper,) = job.read_numbers(1)
        for _ in range(100):
            self.assertEqual(len(job.output.read(1 << 20)), 1 << 20)
        peak = Path(f"/proc/{keeper}/status").read_text().split("VmHWM:")[1].split()[0]
        self.assertLess(int(peak), 16 * 1024)

    def test_a_reader_that_leaves_ends_the_job_quietly(self) -> None:
        result = run("bash", "-c", '"$0" -n 3 yes | head -1; exit ${PIPESTATUS[0]}', MPIEXEC)
        self.assertEqual((result.stdout, result.stderr, result.returncode), ("y\n", "", 141))

    def test_a_slow_reader_loses_nothing(self) -> None:
        script = '"$0" -n 3 seq 20000 | (sleep 1.3; wc -l)'
        self.assertEqual(self.output(run("sh", "-c", script, MPIEXEC)), "60000\n")

    def test_a_stuck_reader_does_not_keep_a_failed_job_running(self) -> None:
        flood = ("sh", "-c", "echo $$; exec yes")
        job = self.start(MPIEXEC, "sh", "-c", "read x; exit 3", ":", *flood)
        (flooder,) = job.read_numbers(1)
        assert job.process.stdin
        job.process.stdin.close()
        self.await_that(lambda: not is_running(flooder))
        job.process.terminate()
        self.assertEqual(job.process.wait(TIME_LIMIT), 3)

    def test_a_full_disk_is_an_error(self) -> None:
        result = run("sh", "-c", '"$0" -n 2 echo x >/dev/full', MPIEXEC)
        self.assert_fails(result, 1, "cannot write the ranks' output: No space left")

    def test_closed_standard_files(self) -> None:
        result = run("sh", "-c", '"$0" -n 2 sh -c "cat; echo a; echo b >&2" <&- >&-', MPIEXEC)
        self.assertEqual((result.returncode, result.stderr), (0, "b\nb\n"))

    def test_a_process_left_in_the_background_does_not_hold_the_job(self) -> None:
        result = run(MPIEXEC, "-n", 1, "sh", "-c", "sleep 100 & echo $!")
        os.kill(int(self.output(result)), signal.SIGKILL)

    def test_on_a_terminal_printf_is_timely_and_ctrl_c_ends_the_job(self) -> None:
        child, terminal = pty.fork()
        if child == 0:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            os.execl(MPIEXEC, "mpiexec", "--timeout=20", "-n", "2", JOB_PROBE, "say=hi", "wait")
        with open(terminal, "r+b", buffering=0) as screen:
            self.assertEqual([screen.readline(), screen.readline()], [b"hi\r\n"] * 2)
            screen.write(b"\x03")
            self.assertIn(b"signal 2 (Interrupt)", screen.readline())
            self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), -signal.SIGINT)


if __name__ == "__main__":
    main()
