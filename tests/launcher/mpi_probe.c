/* A plain MPI program, which the tests also build against other MPIs. Its argument picks a task. */

#include <mpi.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int rank;
static int size;

static void require(int condition) {
  if (!condition)
    MPI_Abort(MPI_COMM_WORLD, 99);
}

/* Names every MPI library that is mapped. */
static void hello(void) {
  char line[4096];
  int sum = 0;
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  require(sum == size * (size - 1) / 2);
  FILE* maps = fopen("/proc/self/maps", "r");
  while (fgets(line, sizeof line, maps))
    if (strstr(line, "/libmpi") && strstr(line, " r-xp "))
      printf("rank %d of %d on %s", rank, size, strchr(line, '/'));
  fclose(maps);
}

static void alltoall(int count) {
  int* out = malloc(sizeof(int) * size * count);
  int* in = calloc((size_t)size * count, sizeof(int));
  for (int at = 0; at < size * count; ++at)
    out[at] = at * size + rank;
  MPI_Alltoall(out, count, MPI_INT, in, count, MPI_INT, MPI_COMM_WORLD);
  for (int at = 0; at < size * count; ++at)
    require(in[at] == (rank * count + at % count) * size + at / count);
  free(out);
  free(in);
  puts("exchanged");
}

/* Both ranks send at once, then one at a time. */
static void trade(int count) {
  int* data = malloc(sizeof(int) * count);
  for (int at = 0; at < count; ++at)
    data[at] = at + rank;
  MPI_Sendrecv_replace(data, count, MPI_INT, !rank, 0, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (int at = 0; at < count; ++at)
    require(data[at] == at + !rank);
  if (rank == 0)
    MPI_Send(data, count, MPI_INT, 1, 0, MPI_COMM_WORLD);
  else
    MPI_Recv(data, count, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (int at = 0; at < count; ++at)
    require(data[at] == at + 1);
  free(data);
  puts("exchanged");
}

/* Two ranks send each other large messages for ever, and print once they have begun. */
static void stream(int count) {
  int* data = calloc(count, sizeof(int));
  for (long round = 0;; ++round) {
    MPI_Sendrecv_replace(data, count, MPI_INT, !rank, 0, !rank, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    if (round == 0) {
      puts("1");
      fflush(stdout);
    }
  }
}

/* Prints the share of a core that each rank uses while it waits for rank 0. */
static void idle(void) {
  MPI_Barrier(MPI_COMM_WORLD);
  const clock_t used = clock();
  const double start = MPI_Wtime();
  if (rank == 0)
    sleep(1);
  MPI_Barrier(MPI_COMM_WORLD);
  printf("%f\n", (double)(clock() - used) / CLOCKS_PER_SEC / (MPI_Wtime() - start));
}

/* Prints the KiB that are resident and not the pages of files, which all ranks share. */
static void memory(void) {
  char line[256];
  long total = 0;
  MPI_Barrier(MPI_COMM_WORLD);
  FILE* status = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof line, status))
    if (strstr(line, "RssAnon:") || strstr(line, "RssShmem:"))
      total += atol(strchr(line, ':') + 1);
  fclose(status);
  printf("%ld\n", total);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const char* task = argc > 1 ? argv[1] : "hello";
  const int number = argc > 2 ? atoi(argv[2]) : 0;
  if (strcmp(task, "hello") == 0)
    hello();
  else if (strcmp(task, "alltoall") == 0)
    alltoall(number);
  else if (strcmp(task, "trade") == 0)
    trade(number);
  else if (strcmp(task, "stream") == 0)
    stream(number);
  else if (strcmp(task, "idle") == 0)
    idle();
  else if (strcmp(task, "memory") == 0)
    memory();
  else if (rank != size - 1)
    MPI_Barrier(MPI_COMM_WORLD);
  else if (strcmp(task, "abort") == 0)
    MPI_Abort(MPI_COMM_WORLD, number);
  else
    return number;
  MPI_Finalize();
  return 0;
}
