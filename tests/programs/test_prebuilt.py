"""Other people's programs, built for other MPIs, run unchanged and check their own data."""

from pathlib import Path

from jobs import cached, main
from prebuilt import PrebuiltTest

OSU = "peers/mvapich/libexec/osu-micro-benchmarks/mpi"
FEW_ITERATIONS = ("-i", "2", "-x", "1")


class Prebuilt(PrebuiltTest):
    def check_osu(self, ranks: int, program: Path, largest: int) -> None:
        with self.subTest(program.name):
            output = self.run_on_missive(
                ranks, program, "-c", "-m", f"4:{largest}", *FEW_ITERATIONS
            )
            rows = [line.split() for line in output.splitlines() if line[:1].isdigit()]
            self.assertEqual(rows[-1][0], str(largest), output)
            self.assertEqual({row[-1] for row in rows}, {"Pass"}, output)

    def test_osu_point_to_point(self) -> None:
        for name in "latency", "bw", "bibw", "latency_mp", "mbw_mr", "multi_lat":
            self.check_osu(2, cached(f"{OSU}/pt2pt/osu_{name}"), 1 << 18)
        for name in "latency", "bw", "bibw":
            self.check_osu(2, cached(f"{OSU}/pt2pt/persistent/osu_{name}_persistent"), 1 << 18)

    def test_osu_collectives(self) -> None:
        programs = sorted(cached(f"{OSU}/collective").iterdir())
        self.assertGreaterEqual(len(programs), 30)
        for program in programs:
            if "barrier" in program.name:
                self.assertRegex(self.run_on_missive(3, program, *FEW_ITERATIONS), r"\d\.\d\d")
            elif "neighbor" not in program.name:
                self.check_osu(3, program, 1 << 18)

    def test_osu_one_sided(self) -> None:
        programs = sorted(cached(f"{OSU}/one-sided").iterdir())
        self.assertGreaterEqual(len(programs), 9)
        for program in programs:
            with self.subTest(program.name):
                output = self.run_on_missive(2, program, *FEW_ITERATIONS)
                self.assertRegex(output, r"(?m)^\d+ +\d+\.\d\d")

    def test_imb_suites(self) -> None:
        for suite in "MPI1", "NBC", "RMA":
            with self.subTest(suite):
                program = cached(f"peers/intel/bin/IMB-{suite}")
                output = self.run_on_missive(2, program, "-iter", 2, "-msglog", "15:16")
                self.assertGreater(output.count("# Benchmarking"), 12)
                self.assertIn("All processes entering MPI_Finalize", output)

    def test_imb_p2p(self) -> None:
        program = cached("peers/intel/bin/IMB-P2P")
        output = self.run_on_missive(4, program, "-iter", 5, "-msglog", "0:18", "-pause", 0)
        for name in "PingPong", "PingPing", "Unirandom", "Birandom", "Corandom", "Stencil2D":
            self.assertIn(f"# Benchmarking {name}", output)
        self.assertIn("All processes entering MPI_Finalize", output)

    def test_netpipe_integrity(self) -> None:
        program = cached("debian/netpipe-mpich2/usr/bin/NPmpich2")
        self.run_on_missive(2, program, "-i", "-n", 5, "-u", 1 << 21, "-o", "results")
        self.assertGreater(len((self.folder / "results").read_text().splitlines()), 30)


if __name__ == "__main__":
    main()
