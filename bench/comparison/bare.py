"""Which bare loops show how much room the hardware leaves for a row."""

import re

PINGPONGS = (
    "pingpong|[sbr]send|wildcard|m?probe|persistent|partitioned|strided|halo|indexed|struct|nested"
)
# A bare loop's data has left its rank when the next step begins.
FROM_ONE_RANK = "broadcast|bcast|gatherv?|scatterv?|reduce|scan|exscan"
TO_ALL_RANKS = "allgatherv?|split|cartesian"
TO_EACH_RANK = "alltoall[vw]?|reduce_scatter(_block)?"
IN_MAPPED_WINDOW = "put|get|lock|accumulate|fetch_add"
LINE_BYTES = 56


def in_shared_memory(operation: str, size: int, ranks: int) -> tuple[str, ...]:
    def is_one_of(pattern: str) -> bool:
        return bool(re.fullmatch(pattern, operation))

    streams = ("bare_ring_stream", "bare_kernel_stream")
    if is_one_of(PINGPONGS):
        return ("bare_ring", "bare_line" if size <= LINE_BYTES else "bare_kernel")
    if is_one_of("stream"):
        return streams
    if is_one_of(f"{IN_MAPPED_WINDOW}|build_type|use_type_once"):
        return ("bare_copy",)
    if is_one_of("fence|post"):
        return ("bare_shift",) if size < 4096 else ("bare_copies",)
    if is_one_of(FROM_ONE_RANK):
        return streams if ranks == 2 else ("bare_copies",)
    if is_one_of(TO_ALL_RANKS):
        return ("bare_allgather",)
    return ("bare_alltoall",) if is_one_of(TO_EACH_RANK) else ("bare_shift",)


def over_tcp(operation: str, ranks: int) -> tuple[str, ...]:
    if re.fullmatch(PINGPONGS, operation):
        return ("bare_tcp",)
    if ranks == 2 and re.fullmatch(f"stream|{FROM_ONE_RANK}", operation):
        return ("bare_tcp_stream",)
    has_blocks = re.fullmatch(f"{TO_ALL_RANKS}|{TO_EACH_RANK}", operation)
    return ("bare_tcp_blocks",) if has_blocks else ("bare_tcp_shift",)


def bare_loops(name: str, ranks: int, tcp: bool) -> tuple[str, ...]:
    """For an argument of the benchmark program. They move as many contiguous bytes."""
    operation, *words = name.lower().split(":")
    operation = re.sub("^(fortran|python)_", "", operation)
    size = next((int(word) for word in words if word.isdigit()), 8)
    style = [word for word in words if word in ("unaligned", "fresh")]
    if operation.startswith("file_"):
        return ("bare_read",) if "read" in operation else ("bare_write",)
    if operation in ("waitany", "testsome"):
        operation, size = "stream", 8
    loops = over_tcp(operation, ranks) if tcp else in_shared_memory(operation, size, ranks)
    return tuple(":".join((loop, str(size), *style)) for loop in loops)
