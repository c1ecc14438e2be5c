"""Rows whose sizes, buffers and jobs are drawn from a seed, so that none can be tuned for."""

import random
from dataclasses import replace

from .table import REMOTE_ACTORS, Job, Row, with_bare

PAIR = Job(rounds=4, samples=3, milliseconds=3)
STYLES = ("unaligned", "unaligned:fresh")
MEGABYTE = 1_000_000

# The largest size of each, in bytes or in requests.
MESSAGES = dict.fromkeys(
    ("ssend", "bsend", "rsend", "wildcard", "probe", "mprobe", "persistent", "partitioned"),
    256 * MEGABYTE,
)
DATATYPES = dict.fromkeys(("strided", "halo", "indexed", "struct", "nested"), 4 * MEGABYTE)
ONE_SIDED = {
    f"{name}{flavor}": 64 * MEGABYTE
    for name in ("put", "get", "lock", "fence", "post", "accumulate")
    for flavor in ("", "_created")
}
LOCAL_WORK = dict.fromkeys(("build_type", "use_type_once"), MEGABYTE)
REQUESTS = dict.fromkeys(("waitany", "testsome"), 10_000)
# Of the pieces in which two ranks' 6 MB lie among each other.
FILES = dict.fromkeys(("file_write_all", "file_read_all", "file_write", "file_read"), 6 * MEGABYTE)
COLLECTIVES = (
    *("Barrier", "Bcast", "Gather", "Gatherv", "Scatter", "Scatterv", "Allgather", "Allgatherv"),
    *("Alltoall", "Alltoallv", "Alltoallw", "Reduce", "Allreduce", "Reduce_scatter"),
    *("Reduce_scatter_block", "Scan", "Exscan"),
)
FORMS = ("", ":nonblocking", ":persistent")
WITHOUT_DATA = ("Barrier", "split", "cartesian")
NEIGHBOURHOODS = ("neighbor_alltoall", "ineighbor_alltoall", "neighbor_allgather")


def draw_size(generator: random.Random, largest: float, band: int, bands: int) -> int:
    """From one of equal bands on a logarithmic scale, and no power of two."""
    size = int(largest ** ((band + generator.random()) / bands))
    while size.bit_count() == 1:
        size += 1
    return size


def size_rows(seed: int) -> list[Row]:
    """Six operations, at one size from each band between 1 B and 64 MB."""
    bands = 8
    generator = random.Random(seed)
    rows = []
    for operation in ("pingpong", "stream", "exchange", "allreduce", "broadcast", "alltoall"):
        element = 8 if operation == "allreduce" else 1
        for band in range(bands):
            size = element * draw_size(generator, 64 * MEGABYTE / element, band, bands)
            for style in STYLES:
                name = f"{operation}:{size}:{style}"
                rows.append(with_bare("sizes", name, name, PAIR, style))
    return list(dict.fromkeys(rows))


def wide_rows(seed: int) -> list[Row]:
    """Each feature once small and once large, and each collective in two drawn jobs."""
    generator = random.Random(seed)
    rows = []

    def add(name: str, size: int, mean: str, job: Job) -> None:
        # The rows of windows, files and bookkeeping leave their buffers alone between uses.
        styles = STYLES[:1] if mean in ("window", "file", "bookkeeping") else STYLES
        name = f"{name}:{size}:{generator.choice(styles)}"
        where = f"{job.ranks} ranks{', TCP' if job.tcp else ''}"
        rows.append(with_bare("wide", f"{name} ({where})", name, job, mean))

    def on_some_transport(job: Job) -> Job:
        return replace(job, tcp=generator.random() < 0.25)

    for mean, largest_sizes in (
        ("message", MESSAGES),
        ("datatype", DATATYPES),
        ("window", ONE_SIDED),
        ("bookkeeping", LOCAL_WORK | REQUESTS),
        ("file", FILES),
    ):
        for name, largest in largest_sizes.items():
            for band in range(2):
                # Open MPI shares an allocated window's memory even when it is told to use TCP.
                is_mapped = name in ONE_SIDED and not name.endswith("_created")
                job = PAIR if is_mapped or name in LOCAL_WORK | FILES else on_some_transport(PAIR)
                # Some peers take minutes for a file in pieces of a few bytes.
                least = 64 if name in FILES else 1
                add(name, least * draw_size(generator, largest / least, band, 2), mean, job)

    names = [f"{name}{form}" for name in COLLECTIVES for form in FORMS]
    for name in *names, *NEIGHBOURHOODS, "split", "cartesian":
        for ranks in 2, generator.choice((3, 8, 32)):
            job = on_some_transport(replace(PAIR, ranks=ranks, crowded=ranks > 2))
            size = draw_size(generator, 256 * MEGABYTE / ranks**3, 0, 1)
            if name.split(":")[0] in WITHOUT_DATA:
                size = 8
            add(name, size, "collective" if ranks == 2 else "crowded collective", job)
    return rows


def interface_rows(seed: int) -> list[Row]:
    """Three operations through each interface but MPICH's C ABI, once small and once large."""
    generator = random.Random(seed)
    rows = []
    for title, prefix, job in (
        ("standard ABI", "", replace(PAIR, abi="standard")),
        ("Open MPI's ABI", "", replace(PAIR, abi="openmpi")),
        ("Fortran", "fortran_", PAIR),
        ("mpi4py", "python_", replace(PAIR, python=True)),
    ):
        for operation in "pingpong", "stream", "allreduce":
            for band in range(2):
                name = f"{operation}:{8 * draw_size(generator, 8 * MEGABYTE, band, 2)}:unaligned"
                rows.append(with_bare("interfaces", f"{name} ({title})", prefix + name, job, title))
    for operation in "actor_pingpong", "actor_stream":
        for band in range(2):
            name = f"{operation}:{draw_size(generator, 4 * MEGABYTE, band, 2)}"
            rows.append(Row("actor-sizes", name, name, job=REMOTE_ACTORS, mean="actor"))
    return rows
