// A stencil on GPUs, whose rows go to MPI as they are. Nothing synchronises: a transfer waits by
// itself for the kernel before it.
// Usage: mpiexec -n 2 gpu_stencil_mpi

#include "stencil.hpp"

#include <mpi.h>

#include <cstdio>

int main() {
  using stencil::height;
  using stencil::width;
  MPI_Init(nullptr, nullptr);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int above = (rank + ranks - 1) % ranks;
  const int below = (rank + 1) % ranks;

  stencil::choose_gpu(rank);
  stencil::strip own(rank, ranks);
  for (int step = 0; step < stencil::steps; ++step) {
    MPI_Sendrecv(own.row(1), width, MPI_DOUBLE, above, 0, own.row(height + 1), width, MPI_DOUBLE,
                 below, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(own.row(height), width, MPI_DOUBLE, below, 1, own.row(0), width, MPI_DOUBLE, above,
                 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    own.relax();
  }

  int is_correct = own.is_correct() ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &is_correct, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
  if (rank == 0)
    std::printf("%d steps on %d ranks: %s\n", stencil::steps, ranks,
                is_correct ? "correct" : "WRONG");
  MPI_Finalize();
  return is_correct ? 0 : 1;
}
