"""Uses each part of mpi4py once. Rank 0 prints what all ranks found, as JSON."""

import json
from typing import Any

import numpy
from mpi4py import MPI

world = MPI.COMM_WORLD
rank, size = world.rank, world.size
left, right = (rank - 1) % size, (rank + 1) % size
found: dict[str, Any] = {}

found["object"] = world.sendrecv({"from": rank}, dest=right, source=left)["from"]

values = numpy.arange(200_000, dtype="f8") * (rank + 1)
world.Allreduce(MPI.IN_PLACE, values)
found["sum"] = values.sum()

grid = world.Create_cart([size], periods=[True])
found["neighbours"] = grid.neighbor_allgather(rank)

counter = MPI.Win.Allocate(8, comm=world)
numpy.frombuffer(counter.tomemory(), dtype="i8")[0] = 0
counter.Fence()
counter.Accumulate(numpy.array([rank + 1], dtype="i8"), 0)
counter.Fence()
found["counter"] = world.bcast(int(numpy.frombuffer(counter.tomemory(), dtype="i8")[0]))
counter.Free()

file = MPI.File.Open(world, "letters", MPI.MODE_CREATE | MPI.MODE_WRONLY)
file.Write_at_all(rank, bytes([ord("a") + rank]))
file.Close()

try:
    world.Send(b"", dest=size)
except MPI.Exception as error:
    found["refused"] = error.Get_error_class() == MPI.ERR_RANK

if everything := world.gather(found):
    print(json.dumps(everything))
