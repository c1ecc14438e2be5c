"""The loops of the rows for mpi4py. The benchmark has started MPI, and owns the memory."""

from mpi4py import MPI

PINGPONG, STREAM, ALLREDUCE = range(3)
DOUBLE_BYTES = 8


def messages_at(address: int, count: int, window: int) -> list[memoryview]:
    length = DOUBLE_BYTES * count
    whole = memoryview(MPI.buffer.fromaddress(address, length * window))
    return [whole[start : start + length].cast("d") for start in range(0, len(whole), length)]


def run(row: int, repeats: int, out_address: int, in_address: int, count: int, window: int) -> None:
    world = MPI.COMM_WORLD
    rank = world.Get_rank()
    outgoing = messages_at(out_address, count, window)
    incoming = messages_at(in_address, count, window)
    out, into, nothing = outgoing[0], incoming[0], bytearray()
    for _ in range(repeats):
        if row == ALLREDUCE:
            world.Allreduce(out, into)
        elif row == PINGPONG and rank == 0:
            world.Send(out, 1)
            world.Recv(into, 1)
        elif row == PINGPONG:
            world.Recv(into, 0)
            world.Send(out, 0)
        elif rank == 0:
            MPI.Request.Waitall([world.Isend(message, 1) for message in outgoing])
            world.Recv(nothing, 1)
        else:
            MPI.Request.Waitall([world.Irecv(message, 0) for message in incoming])
            world.Send(nothing, 0)
