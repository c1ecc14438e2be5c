"""CuPy's arrays through mpi4py, for scripts/gpu-check. Run it on 2 ranks."""

import importlib


def main() -> None:
    # Neither has type annotations where this file is checked.
    cupy = importlib.import_module("cupy")
    mpi = importlib.import_module("mpi4py.MPI")
    assert "Missive" in mpi.Get_library_version()
    world = mpi.COMM_WORLD
    other = 1 - world.rank
    for count in (1, 1000, 5_000_000):
        series = cupy.arange(count, dtype="float64")
        own = series + world.rank
        result = cupy.empty_like(own)
        world.Sendrecv(own, other, recvbuf=result, source=other)
        assert bool((result == series + other).all())
        world.Allreduce(own, result)
        assert bool((result == 2 * series + 1).all())
        world.Bcast(own, root=1)
        assert bool((own == series + 1).all())


if __name__ == "__main__":
    main()
