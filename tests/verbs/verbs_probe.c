/* An MPI program that does what breaks RDMA libraries. Its argument picks a task. */

#define _GNU_SOURCE
#include <mpi.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (void)MPI_Abort(MPI_COMM_WORLD, __LINE__))

enum { large = 300001 };

static int rank;

static int holds(const char* data, size_t bytes, int value) {
  return data[0] == value && memcmp(data, data + 1, bytes - 1) == 0;
}

static long pinned_kib(void) {
  char line[256];
  long kib = -1;
  FILE* status = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof line, status) && sscanf(line, "VmPin: %ld", &kib) != 1) {
  }
  fclose(status);
  return kib;
}

/* Rank 0 sends, and rank 1 receives. */
static MPI_Request start(void* data, int bytes) {
  MPI_Request request;
  if (rank == 0)
    MPI_Issend(data, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
  else
    MPI_Irecv(data, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
  return request;
}

static void finish(MPI_Request request) {
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Each message has new pages at the same address, and the sender's are read-only. */
static void remap(int bytes) {
  char* data = NULL;
  MPI_Barrier(MPI_COMM_WORLD);
  const long before = pinned_kib();
  for (int round = 1; round <= 3; ++round) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | (data ? MAP_FIXED : 0);
    data = mmap(data, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (rank == 0)
      mprotect(memset(data, round, bytes), bytes, PROT_READ);
    finish(start(data, bytes));
    REQUIRE(holds(data, bytes, round));
    REQUIRE(pinned_kib() == before);
  }
}

/* Forks while the sender's buffer is pinned, and then changes what lies beside it in its pages. */
static void fork_midway(void) {
  static char memory[large + 2];
  for (int round = 1; round <= 2; ++round) {
    memset(memory, rank == 0 ? round : 0, sizeof memory);
    MPI_Request request = rank == 0 ? start(memory + 1, large) : MPI_REQUEST_NULL;
    const pid_t child = fork();
    if (child == 0)
      exit(!holds(memory, sizeof memory, rank == 0 ? round : 0));
    memory[0] = memory[large + 1] = 9;
    int status = -1;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    REQUIRE(system("! ls -l /proc/self/fd | grep infiniband") == 0);
    MPI_Barrier(MPI_COMM_WORLD);
    finish(rank == 0 ? request : start(memory + 1, large));
    REQUIRE(holds(memory + 1, large, round));
  }
}

/* Rank 1 stays out of MPI until rank 0's send has finished. */
static void unattended(void) {
  static char data[large];
  memset(data, rank == 0, large);
  MPI_Request request = start(data, large);
  if (rank == 1) {
    while (access("sent", F_OK) != 0)
      usleep(10000);
  }
  finish(request);
  fclose(fopen("sent", "w"));
  REQUIRE(holds(data, large, 1));
}

/* Rank 1 receives nothing until the file "go" exists. */
static void flood(int messages) {
  MPI_Barrier(MPI_COMM_WORLD);
  while (rank == 1 && access("go", F_OK) != 0)
    usleep(10000);
  for (int number = 0; number < messages; ++number) {
    int value = rank == 0 ? number : -1;
    if (rank == 0)
      MPI_Send(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    else
      MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    REQUIRE(value == number);
  }
}

/* Prints the KiB that the sender has pinned while all its messages wait for their receives. */
static void crowd(int messages) {
  char* data = calloc(messages, large);
  MPI_Request* requests = calloc(messages, sizeof(MPI_Request));
  for (int turn = 0; turn < 2; ++turn) {
    for (size_t number = 0; number < (size_t)messages && turn == rank; ++number)
      requests[number] = start(memset(data + number * large, !rank, large), large);
    if (turn == 0) {
      MPI_Barrier(MPI_COMM_WORLD);
      if (rank == 0)
        printf("pinned %ld\n", pinned_kib());
      MPI_Barrier(MPI_COMM_WORLD);
    }
  }
  MPI_Waitall(messages, requests, MPI_STATUSES_IGNORE);
  REQUIRE(holds(data, (size_t)messages * large, 1));
  free(requests);
  free(data);
}

/* Every rank sends to every other at once. Prints rank 0's pinned KiB and all queue pairs. */
static void meet(void) {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (int step = 1; step < size; ++step) {
    int from = rank;
    MPI_Sendrecv_replace(&from, 1, MPI_INT, (rank + step) % size, 0, (rank + size - step) % size, 0,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    REQUIRE((from + step) % size == rank);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) {
    printf("pinned %ld\n", pinned_kib());
    fflush(stdout);
    REQUIRE(system("rdma resource show qp | grep -c 'type RC'") == 0);
  }
}

/* Prints the process's id, and sends until the job is ended. */
static void endless(void) {
  static char data[large];
  finish(start(data, large));
  printf("%d\n", getpid());
  fflush(stdout);
  for (;;)
    finish(start(data, large));
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const char* task = argv[1];
  const int number = argc > 2 ? atoi(argv[2]) : 0;
  if (strcmp(task, "remap") == 0)
    remap(number);
  else if (strcmp(task, "fork") == 0)
    fork_midway();
  else if (strcmp(task, "unattended") == 0)
    unattended();
  else if (strcmp(task, "flood") == 0)
    flood(number);
  else if (strcmp(task, "crowd") == 0)
    crowd(number);
  else if (strcmp(task, "meet") == 0)
    meet();
  else
    endless();
  MPI_Finalize();
  return 0;
}
