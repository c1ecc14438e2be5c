"""All ranks write one HDF5 file, and each sums a column of every dataset in it."""

import json

import h5py
import numpy
from mpi4py import MPI

ROWS, COLUMNS = 400, 300
LAYOUTS = {
    "independent": {},
    "collective": {},
    "chunked": {"chunks": (16, 50)},
    "compressed": {"chunks": (16, 50), "compression": "gzip"},
}

world = MPI.COMM_WORLD
table = numpy.arange(ROWS * COLUMNS).reshape(ROWS, COLUMNS)
mine = slice(world.rank, ROWS, world.size)

with h5py.File("tables.h5", "w", driver="mpio", comm=world) as file:
    for name, layout in LAYOUTS.items():
        dataset = file.create_dataset(name, table.shape, table.dtype, **layout)
        if name == "independent":
            dataset[mine] = table[mine]
        else:
            with dataset.collective:
                dataset[mine] = table[mine]

sums = {}
with h5py.File("tables.h5", "r", driver="mpio", comm=world) as file:
    for name, dataset in file.items():
        with dataset.collective:
            sums[name] = int(dataset[:, world.rank].sum())

if everything := world.gather(sums):
    with h5py.File("tables.h5", "r") as file:
        intact = [name for name in LAYOUTS if (file[name][:] == table).all()]
    print(json.dumps({"sums": everything, "intact": intact}))
