/* What each Fortran interface adds to C on messages of 8 bytes. The same loops take turns in one
   job, so that a change in the machine's speed touches them all alike. */

#include <mpi.h>

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

enum { pingpong, stream, allreduce, row_count };
enum { window = 64, rounds = 401, interface_count = 4 };

typedef void loops(int row, int repeats, double* out, double* in, int count, int messages);
loops in_header, in_module, in_f08;

static void in_c(int row, int repeats, double* out, double* in, int count, int messages) {
  MPI_Request requests[window];
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int repeat = 0; repeat < repeats; ++repeat) {
    if (row == pingpong) {
      if (rank == 0)
        MPI_Send(out, count, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
      MPI_Recv(in, count, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      if (rank == 1)
        MPI_Send(out, count, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    } else if (row == stream) {
      for (int slot = 0; slot < messages; ++slot)
        if (rank == 0)
          MPI_Isend(&out[(ptrdiff_t)slot * count], count, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD,
                    &requests[slot]);
        else
          MPI_Irecv(&in[(ptrdiff_t)slot * count], count, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD,
                    &requests[slot]);
      MPI_Waitall(messages, requests, MPI_STATUSES_IGNORE);
      if (rank == 0)
        MPI_Recv(in, 0, MPI_DOUBLE, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      else
        MPI_Send(out, 0, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD);
    } else {
      MPI_Allreduce(out, in, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
  }
}

static int compare(const void* left, const void* right) {
  return (*(const double*)left > *(const double*)right) -
         (*(const double*)left < *(const double*)right);
}

/* Gives each interface's median time for one message or call, in nanoseconds. */
static void measure(int row, double medians[interface_count]) {
  loops* const interfaces[interface_count] = {in_c, in_header, in_module, in_f08};
  double out[window] = {0};
  double in[window] = {0};
  const int messages[row_count] = {2, window, 1};
  const int repeats = row == stream ? 100 : 500;
  static double times[interface_count][rounds];
  for (int round = 0; round < rounds; ++round) {
    for (int interface = 0; interface < interface_count; ++interface) {
      MPI_Barrier(MPI_COMM_WORLD);
      const double start = MPI_Wtime();
      interfaces[interface](row, repeats, out, in, 1, window);
      times[interface][round] = (MPI_Wtime() - start) * 1e9 / repeats / messages[row];
    }
  }
  for (int interface = 0; interface < interface_count; ++interface) {
    qsort(times[interface], rounds, sizeof(double), compare);
    medians[interface] = times[interface][rounds / 2];
  }
}

int main(int argc, char** argv) {
  const char* const names[row_count] = {"pingpong", "stream", "allreduce"};
  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks != 2) {
    fprintf(stderr, "This benchmark needs 2 ranks, not %d\n", ranks);
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  if (rank == 0)
    printf("%-10s%8s%17s%17s%17s\n", "ns", "C", "mpif.h", "mpi", "mpi_f08");
  for (int row = 0; row < row_count; ++row) {
    double medians[interface_count];
    measure(row, medians);
    if (rank != 0)
      continue;
    printf("%-10s%8.1f", names[row], medians[0]);
    for (int interface = 1; interface < interface_count; ++interface)
      printf("%8.1f (%+5.1f%%)", medians[interface], 100 * (medians[interface] / medians[0] - 1));
    printf("\n");
  }
  return MPI_Finalize();
}
