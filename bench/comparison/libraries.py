"""The MPI libraries: how to compile for each, and how each is best launched."""

import os
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .table import Job

ROOT = Path(__file__).resolve().parents[2]
PEERS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "missive/peers"
OSU_PROGRAMS = PEERS / "mvapich/libexec/osu-micro-benchmarks/mpi"

# The launcher's options for each way to run a job. Every way is tried, and the best one counts.
Settings = dict[str, list[str]]


@dataclass(frozen=True)
class Library:
    name: str
    prefix: Path
    signature: str  # part of what MPI_Get_library_version says
    settings: Callable[[Job], Settings]
    headers: Path
    compiler: str = "g++"
    file: str = "libmpi.so"

    @property
    def is_peer(self) -> bool:
        return self.name != "missive"

    @property
    def is_foreign(self) -> bool:
        return self.prefix.parent == PEERS

    @property
    def is_other_abi(self) -> bool:
        """Missive's other libraries count as peers of its first, and run only on request."""
        return self.name.startswith("missive-")

    @property
    def program(self) -> Path:
        return ROOT / "build/bench" / self.name / "rows"

    @property
    def is_stock_caf(self) -> bool:
        return self.name == "caf"

    @property
    def fortran_library(self) -> str:
        return "mpi_mpifh" if self.name == "openmpi" else "mpifort"

    def program_for(self, job: Job) -> Path:
        """The program with actors is a target of Missive's own build."""
        if job.abi and not self.is_peer:
            return ROOT / f"build/bench/missive-{job.abi}/rows"
        has_actors = job.actors and (self.is_stock_caf or not self.is_peer)
        return self.prefix / "bench/actor_rows" if has_actors else self.program

    def can_run(self, job: Job) -> bool:
        if self.is_peer and self.is_stock_caf != job.against_caf:
            return False
        # MVAPICH's library has a name of its own, which no build of mpi4py asks for.
        if job.python and (self.name == "mvapich" or self.is_other_abi):
            return False
        # The OSU programs are built for MVAPICH, whose ABI the other peers share, but for Open MPI.
        return not (job.osu and (self.name == "openmpi" or self.is_other_abi))

    def python_environment(self) -> list[str]:
        home = PEERS.parent / "apps" / ("openmpi" if self.name == "openmpi" else "mpich")
        path = ROOT / "bench/python"
        return ["env", f"PYTHONHOME={home}", f"PYTHONPATH={path}", "PYTHONDONTWRITEBYTECODE=1"]

    def osu_command(self, name: str) -> list[str]:
        """Missive's launcher puts Missive in MVAPICH's place by itself."""
        program, *arguments = name.split()
        command = [str(OSU_PROGRAMS / program), *arguments]
        if not self.is_peer:
            return command
        return ["env", f"LD_PRELOAD={(self.prefix / 'lib/libmpi.so').resolve(True)}", *command]


def tuned(job: Job, common: str, bound: str, unbound: str, yielding: str = "") -> Settings:
    """A rank gets a core of its own unless it has none, or there is one for each of its threads."""
    threads_fit = job.ranks * job.threads <= len(os.sched_getaffinity(0))
    floats = job.crowded or job.ranks == 1 or (job.threads > 1 and threads_fit)
    options = shlex.split(f"{common} {unbound if floats else bound}")
    if job.crowded:
        return {"": options + yielding.split()}
    if job.threads > 1 and yielding:
        return {"": options, "yielding": options + yielding.split()}
    return {"": options}


HYDRA = "-launcher fork -hosts 127.0.0.1"


LIBFABRIC_TCP = "-genv FI_PROVIDER tcp -genv FI_TCP_IFACE lo"
UCX_TCP = "-genv UCX_TLS self,tcp -genv UCX_NET_DEVICES lo"


def missive_settings(job: Job) -> Settings:
    return {"": ["-x", "MISSIVE_TRANSPORTS=tcp"] if job.tcp else []}


def hydra_settings(job: Job) -> Settings:
    way = "-genv MPIR_CVAR_NOLOCAL 1" if job.tcp else "-genv UCX_TLS self,sm"
    settings = tuned(job, f"{HYDRA} {way}", "-bind-to core", "-bind-to none")
    if not job.tcp:
        return settings
    return {
        name: [*settings[""], *f"-genv MPIR_CVAR_CH4_NETMOD {name} {options}".split()]
        for name, options in (("ucx", UCX_TCP), ("ofi", LIBFABRIC_TCP))
    }


def mvapich_settings(job: Job) -> Settings:
    """Its build of UCX connects no ranks over loopback."""
    return {label: words for label, words in hydra_settings(job).items() if label != "ucx"}


def open_mpi_settings(job: Job) -> Settings:
    way = "tcp --mca btl_tcp_if_include lo" if job.tcp else "sm"
    return tuned(
        job,
        f"--allow-run-as-root --mca pml ob1 --mca btl self,{way}",
        bound="--bind-to core",
        unbound="--bind-to none",
        yielding="--oversubscribe --mca mpi_yield_when_idle 1",
    )


def intel_settings(job: Job) -> Settings:
    root = shlex.quote(str(PEERS / "intel"))
    # Its collectives would otherwise still go through shared memory.
    apart = f"ofi -genv I_MPI_COLL_INTRANODE pt2pt -genv FI_PROVIDER_PATH {root}/lib"
    way = f"{apart} {LIBFABRIC_TCP}" if job.tcp else "shm"
    return tuned(
        job,
        f"{HYDRA} -genv I_MPI_ROOT {root} -genv I_MPI_FABRICS {way}",
        bound="-genv I_MPI_PIN 1",
        unbound="-genv I_MPI_PIN 0",
        yielding="-genv I_MPI_THREAD_YIELD 2 -genv I_MPI_SPIN_COUNT 1",
    )


def stock_caf_settings(_: Job) -> Settings:
    return {
        label: ["--bind-to", "none", "-x", f"STOCK_CAF_THREADS={threads}"]
        for label, threads in (("1 thread", 1), ("2 threads", 2))
    }


def all_libraries(missive: Path) -> list[Library]:
    def peer(name: str, signature: str, settings: Callable[[Job], Settings], abi: str) -> Library:
        return Library(name, PEERS / name, signature, settings, PEERS / abi / "include")

    def other_abi(abi: str, headers: str, file: str) -> Library:
        name = f"missive-{abi}"
        return Library(name, missive, "Missive", missive_settings, missive / headers, file=file)

    wrapper = str(missive / "bin/mpicxx")
    return [
        Library("missive", missive, "Missive", missive_settings, missive / "include", wrapper),
        peer("openmpi", "Open MPI", open_mpi_settings, "openmpi"),
        peer("mpich", "MPICH Version", hydra_settings, "mpich"),
        # Intel's run-time package has no headers, and keeps MPICH's ABI.
        peer("intel", "Intel(R) MPI", intel_settings, "mpich"),
        peer("mvapich", "MVAPICH", mvapich_settings, "mvapich"),
        # Missive's launcher starts it, and Missive's MPI keeps its ranks in step between samples.
        Library("caf", missive, "Missive", stock_caf_settings, missive / "include"),
        other_abi("standard", "include/mpi_abi", "libmpi_abi.so.1"),
        other_abi("openmpi", "mpi_shim/openmpi/include", "libmpi.so.40"),
    ]
