"""The rows that are compared, and the jobs that they run in."""

from dataclasses import dataclass, replace

from .bare import bare_loops


@dataclass(frozen=True)
class Job:
    """Rows with an equal job share a launch."""

    ranks: int = 2
    threads: int = 1  # a rank
    thread_multiple: bool = False
    crowded: bool = False  # more ranks than the two cores that they get
    whole: bool = False  # the launch itself is timed
    osu: bool = False  # the row's name is a prebuilt OSU program, with its arguments
    actors: bool = False  # Missive runs the program that has actors
    against_caf: bool = False  # the peer is stock CAF, in that program too
    abi: str = ""  # Missive runs the program that is built for this other ABI of its own
    python: bool = False  # the program loads mpi4py
    tcp: bool = False  # TCP over loopback takes the place of shared memory
    probed: bool = True  # not if a sample is too long for the hop to stay the same
    rounds: int = 8
    samples: int = 5  # a row and launch
    milliseconds: int = 4  # a sample


PLAIN = Job()


@dataclass(frozen=True)
class Row:
    """`name` and each of `bare` are arguments of the benchmark program."""

    group: str
    title: str
    name: str
    bare: tuple[str, ...] = ()
    job: Job = PLAIN
    mean: str = ""  # the geometric mean that it counts in, besides that of all rows


def with_bare(group: str, title: str, name: str, job: Job = PLAIN, mean: str = "") -> Row:
    return Row(group, title, name, bare_loops(name, job.ranks, job.tcp), job, mean)


def transfer(group: str, title: str, name: str) -> Row:
    return with_bare(group, f"* {title}", name, mean="transfer")


def one_sided(title: str, name: str, size: int = 8) -> tuple[Row, Row]:
    return (
        with_bare("windows", f"{title}, allocated", f"{name}:{size}", mean="one-sided"),
        with_bare("windows", f"{title}, created", f"{name}_created:{size}", mean="one-sided"),
    )


def threaded(title: str, name: str, job: Job, mean: str = "") -> Row:
    return Row("threads", title, name, job=job, mean=mean)


def actor(title: str, name: str, job: Job, *bare: str) -> Row:
    return Row("actors", title, name, bare, job)


MULTIPLE = Job(thread_multiple=True, rounds=3)
SINGLE = Job(rounds=3)
THREADS = Job(threads=3, thread_multiple=True, rounds=3, samples=3, milliseconds=25)
ALONE = Job(ranks=1, threads=2, thread_multiple=True, rounds=3, milliseconds=8)
OSU = Job(threads=2, thread_multiple=True, osu=True, rounds=5)
ASLEEP = Job(probed=False, rounds=3, samples=1)
CROWDED = Job(ranks=8, crowded=True, rounds=4, milliseconds=20)
START_2 = Job(whole=True, rounds=7)
START_32 = Job(ranks=32, crowded=True, whole=True, rounds=3)
REMOTE_ACTORS = Job(actors=True, against_caf=True, rounds=4, milliseconds=10)
LOCAL_ACTORS = Job(ranks=1, actors=True, against_caf=True, rounds=4, milliseconds=10)
MAILBOX = Job(actors=True, rounds=4, milliseconds=10)
TCP = Job(tcp=True, rounds=4, milliseconds=10)
FILES = Job(rounds=3, samples=3, milliseconds=8)

ROWS = (
    transfer("pingpong", "ping-pong, 8 B", "pingpong:8"),
    transfer("pingpong", "ping-pong, 3 KB", "pingpong:3000"),
    transfer("pingpong", "ping-pong, 48 KB", "pingpong:48000"),
    transfer("pingpong", "ping-pong, 1.5 MB", "pingpong:1500000"),
    replace(
        transfer("pingpong", "1.5 MB in MPI_Alloc_mem", "pingpong:1500000:allocmem"),
        bare=("bare_mapped",),
    ),
    transfer("stream", "stream, 8 B", "stream:8"),
    transfer("stream", "stream, 24 MB", "stream:24000000"),
    transfer("datatypes", "strided doubles", "strided:50000"),
    transfer("datatypes", "halo face", "halo:57600"),
    transfer("datatypes", "indexed doubles", "indexed:60000"),
    transfer("collectives", "barrier", "barrier"),
    transfer("collectives", "allreduce, 8 B", "allreduce:8"),
    transfer("collectives", "iallreduce, 8 B", "iallreduce:8"),
    transfer("collectives", "allreduce, 24 KB", "allreduce:24000"),
    transfer("collectives", "allreduce, 3 MB", "allreduce:3000000"),
    transfer("collectives", "broadcast, 3 MB", "broadcast:3000000"),
    transfer("collectives", "alltoall, 24 KB", "alltoall:24000"),
    with_bare("neighbours", "neighbour alltoall, 8 B", "neighbor_alltoall:8"),
    with_bare("neighbours", "nonblocking neighbour alltoall, 8 B", "ineighbor_alltoall:8"),
    with_bare("neighbours", "neighbour allgather, 3 KB", "neighbor_allgather:3000"),
    with_bare("neighbours", "neighbour alltoall, 48 KB", "neighbor_alltoall:48000"),
    with_bare("neighbours", "neighbour alltoall, 1.5 MB", "neighbor_alltoall:1500000"),
    with_bare("neighbours", "the same, freshly written", "neighbor_alltoall:1500000:fresh"),
    Row("overheads", "match among 1,500 messages", "match:1500"),
    Row("overheads", "match among 1,500 receives", "match_posted:1500"),
    Row("overheads", "duplicate and free", "duplicate"),
    *one_sided("put, 8 B", "put"),
    *one_sided("get, 8 B", "get"),
    *one_sided("put, 1.5 MB", "put", 1500000),
    *one_sided("get, 1.5 MB", "get", 1500000),
    *one_sided("lock, put, unlock", "lock"),
    *one_sided("put and fence", "fence"),
    *one_sided("put in post/start", "post"),
    *one_sided("fetch-and-add", "fetch_add"),
    *one_sided("accumulate, 24 KB", "accumulate", 24000),
    Row("windows", "fetch-and-add, target asleep", "fetch_add_asleep", job=ASLEEP),
    threaded("1 thread, not thread-multiple", "stream", SINGLE),
    threaded("1 thread, thread-multiple", "stream_multiple", MULTIPLE, "threaded"),
    threaded("3 threads, one communicator", "threads_shared:3", THREADS, "threaded"),
    threaded("2 threads of one rank, stream", "threads_self", ALONE, "threaded"),
    threaded("2 threads of one rank, ping-pong", "threads_echo", ALONE),
    threaded("3 threads, a communicator each", "threads_apart:3", THREADS),
    threaded("8 threads, one communicator", "threads_shared:8", THREADS),
    threaded("8 threads, a communicator each", "threads_apart:8", THREADS),
    threaded("osu_latency_mt, 8 B", "pt2pt/osu_latency_mt -m 8:8 -i 1000 -x 100", OSU),
    Row("progress", "iallreduce, 5 MB, one rank asleep", "iallreduce_asleep", job=ASLEEP),
    actor("remote actors, 8 B one way", "actor_pingpong:8", REMOTE_ACTORS, "bare_ring:8"),
    actor("remote actors, request", "actor_request:8", REMOTE_ACTORS),
    actor("remote actors, stream of 8 B", "actor_stream:8", REMOTE_ACTORS),
    actor("remote actors, stream of 1 MiB", "actor_stream:1048576", REMOTE_ACTORS),
    actor("local actors, one way", "local_pingpong:8", LOCAL_ACTORS),
    actor("local actors, request", "local_request:8", LOCAL_ACTORS),
    actor("local actors, stream", "local_stream:8", LOCAL_ACTORS),
    actor("typed mailbox against Isend, 8 B", "stream:8", MAILBOX),
    with_bare("tcp", "TCP ping-pong, 8 B", "pingpong:8", job=TCP),
    with_bare("tcp", "TCP ping-pong, 48 KB", "pingpong:48000", job=TCP),
    with_bare("tcp", "TCP ping-pong, 1.5 MB", "pingpong:1500000", job=TCP),
    with_bare("tcp", "TCP stream, 8 B", "stream:8", job=TCP),
    with_bare("tcp", "TCP stream, 24 MB", "stream:24000000", job=TCP),
    with_bare("tcp", "TCP allreduce, 8 B", "allreduce:8", job=TCP),
    *(
        with_bare(
            "files", f"collective {way}, pieces of {title}", f"file_{way}_all:{size}", job=FILES
        )
        for way in ("write", "read")
        for title, size in (("1 KB", 1000), ("8 KB", 8000), ("48 KB", 48000))
    ),
    with_bare("files", "independent write, pieces of 1 KB", "file_write:1000", job=FILES),
    with_bare("files", "independent read, pieces of 1 KB", "file_read:1000", job=FILES),
    with_bare("files", "contiguous write, 6 MB", "file_write:6000000", job=FILES),
    with_bare("files", "contiguous read, 6 MB", "file_read:6000000", job=FILES),
    Row("files", "open and close", "file_open", job=FILES),
    Row("crowded", "8 ranks on 2 cores: allreduce", "allreduce", ("bare_barrier",), CROWDED),
    Row("startup", "start and end 2 ranks", "start:2", job=START_2),
    Row("startup", "start and end 32 ranks", "start:32", job=START_32),
)

DEFAULT_GROUPS = tuple(dict.fromkeys(row.group for row in ROWS))
