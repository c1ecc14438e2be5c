"""mpiexec's --profile and --trace."""

import json
import re
import shutil
from collections import Counter
from collections.abc import Mapping
from typing import Any

from jobs import BUILD, MPIEXEC, JobTest, Result, Word, main, missing, run

RECORDED = BUILD / "tests/recording/recorded"
FARM = BUILD / "examples/actors/task_farm"
ON_TWO_HOSTS = ("--launcher", "fork", "--host", "a:2,b:2")
Data = dict[str, Any]


class RecordingTest(JobTest):
    def record(self, *words: Word, env: Mapping[str, str] | None = None) -> Result:
        return run(MPIEXEC, *words, cwd=self.folder, env=env)


class Profile(RecordingTest):
    def profile(self, *words: Word) -> Data:
        self.result = self.record("--profile", "out.html", *words)
        self.output(self.result)
        self.page = (self.folder / "out.html").read_text()
        [text] = re.findall(r'id="data">(.*?)</script>', self.page)
        data: Data = json.loads(text)
        data["counts"] = {one["name"]: one["count"] for one in data["activities"]}
        return data

    def test_calls_messages_and_waiting(self) -> None:
        data = self.profile("-n", 3, RECORDED, "ring", 10)
        calls = {"MPI_Init_thread": 3, "MPI_Isend": 33, "MPI_Recv": 33, "MPI_Finalize": 3}
        self.assertLessEqual(calls.items(), data["counts"].items())
        sent = 10 * 1000 + 2**20
        heavy = {(source, to): size for source, to, _, size in data["traffic"] if size > 1000}
        self.assertEqual(heavy, {(0, 1): sent, (1, 2): sent, (2, 0): sent})
        self.assertEqual(data["sizes"][-2:], [[10, 30, 30000], [21, 3, 3 * 2**20]])
        self.assertEqual([way for way, _, _ in data["transports"]], ["shm"])
        (computing, _, _), (other_computing, _, other_waiting), _ = (
            row["times"] for row in data["rows"]
        )
        self.assertGreater(computing, 0.29e9)
        self.assertGreater(other_waiting, 0.15e9)
        self.assertLess(other_computing, other_waiting)
        self.assertRegex(self.result.stderr, r"out.html\n.*% waiting\n.*MPI_Recv, 33 times")

    def test_hosts_and_their_transports(self) -> None:
        data = self.profile(*ON_TWO_HOSTS, RECORDED, "ring", 1)
        self.assertEqual([row["host"] for row in data["rows"]], ["a", "a", "b", "b"])
        self.assertEqual(
            {way: size >> 20 for way, _, size in data["transports"]}, {"shm": 2, "tcp": 2}
        )

    def test_ranks_of_a_large_job_share_rows(self) -> None:
        data = self.profile("-n", 131, RECORDED, "threads", 1)
        self.assertEqual((data["reporters"], data["ranksARow"], len(data["rows"])), (131, 2, 66))

    def test_threads_that_have_ended_count(self) -> None:
        self.assertEqual(
            self.profile("-n", 1, RECORDED, "threads", 500)["counts"]["MPI_Comm_rank"], 500
        )

    def test_actors(self) -> None:
        self.assertTrue(any(one["isActor"] for one in self.profile("-n", 3, FARM)["activities"]))

    def test_names_stay_text_in_a_browser(self) -> None:
        name = '</script><img src=x onerror="document.title=1"> "the data" <!-- \udcff'
        data = self.profile("-n", 2, RECORDED, "ring", 1, name)
        self.assertTrue(data["command"].endswith(name.replace("\udcff", "\ufffd")))
        self.assertNotRegex(self.page, "<img|https?:")
        if not shutil.which("chromium"):
            missing("chromium is missing: scripts/test installs it")
        offline = (
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
        )
        as_root = ["--no-sandbox"] * (self.folder.stat().st_uid == 0)
        browser = ("chromium", "--headless", "--disable-gpu", "--no-first-run", *offline, *as_root)
        page = (f"--user-data-dir={self.folder}/browser", "--dump-dom", self.folder / "out.html")
        shown = self.output(run(*browser, *page))
        self.assertRegex(shown, r'<h1 id="command">.*ring 1 &lt;/script&gt;&lt;img')
        self.assertIn("<td>MPI_Isend</td><td>4</td>", shown)
        self.assertIn("<td>shm</td>", shown)


class Trace(RecordingTest):
    def trace(
        self, *words: Word, status: int = 0, env: Mapping[str, str] | None = None
    ) -> list[Data]:
        self.result = self.record("--trace", "out.json", *words, env=env)
        self.assertEqual(self.result.returncode, status, self.result.stderr)
        events: list[Data] = json.loads((self.folder / "out.json").read_text())["traceEvents"]
        return events

    def test_each_send_leads_to_its_match(self) -> None:
        events = self.trace(*ON_TWO_HOSTS, RECORDED, "ring", 1500)
        names = Counter(event["name"] for event in events)
        self.assertEqual((names["MPI_Recv"], names["MPI_Finalize"]), (4 * 1501, 4))
        ours = [event for event in events if event.get("args", {}).get("bytes", 0) >= 1000]
        sends = {event["bind_id"]: event for event in ours if event["name"] == "send"}
        matches = {event["bind_id"]: event for event in ours if event["name"] == "match"}
        self.assertEqual((len(sends), sends.keys()), (4 * 1501, matches.keys()))
        for name, send in sends.items():
            self.assertEqual(matches[name]["pid"], send["pid"] % 4 + 1)
            self.assertEqual(matches[name]["args"]["bytes"], send["args"]["bytes"])
            self.assertLessEqual(send["ts"], matches[name]["ts"])
        self.assertIn({"name": "rank 3 on b"}, [event.get("args") for event in events])

    def test_a_long_job_stays_small_and_says_what_it_left_out(self) -> None:
        small = [] if b"libasan" in RECORDED.read_bytes() else ["small"]
        events = self.trace(
            "-n", 1, RECORDED, "ring", 400_000, *small, env={"MISSIVE_TRACE_EVENTS": "5000"}
        )
        self.assertEqual(sum(event["ph"] != "M" for event in events), 5000)
        self.assertRegex(self.result.stderr, r"199\d{4} later ones were left out")

    def test_a_crash_leaves_a_valid_file(self) -> None:
        self.assertGreater(len(self.trace("-n", 2, RECORDED, "crash", 1000, status=3)), 2000)

    def test_actor_handlers(self) -> None:
        self.assertIn("actor", {event.get("cat") for event in self.trace("-n", 3, FARM)})

    def test_gpu_copies(self) -> None:
        if not (cuda := BUILD / "tests/cuda").joinpath("test_cuda").exists():
            self.skipTest("CUDA is left out of this build")
        env = {"LD_LIBRARY_PATH": str(cuda / "stand_in")}
        events = self.trace("-n", 2, cuda / "test_cuda", "the two ends may*", env=env)
        phases = Counter(event["ph"] for event in events if event["name"] == "GPU copy")
        self.assertGreater(phases["b"], 0)
        self.assertEqual(phases["b"], phases["e"])


class Files(RecordingTest):
    def test_a_forgotten_name_does_not_overwrite_the_program(self) -> None:
        program = self.folder / "app"
        program.write_text("precious")
        for option, ending in ("--profile", ".html"), ("--trace", ".json"):
            self.assert_fails(self.record(option, "./app", "true"), 2, f"{option}.*{ending}")
        self.assertEqual(program.read_text(), "precious")

    def test_a_job_whose_file_cannot_be_made_never_starts(self) -> None:
        result = self.record("--trace", "none/out.json", "echo", "ran")
        self.assert_fails(result, 1, "cannot write none/out.json: No such file")
        self.assertEqual(result.stdout, "")

    def test_a_full_disk_is_an_error(self) -> None:
        (self.folder / "full.html").symlink_to("/dev/full")
        result = self.record("--profile", "full.html", "-n", 1, RECORDED, "threads", 1)
        self.assert_fails(result, 1, "cannot write full.html: No space left")


if __name__ == "__main__":
    main()
