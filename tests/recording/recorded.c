// A program whose profile is known: `recorded ring|threads|crash COUNT`.

#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static void* ask_rank(void* unused) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return unused;
}

/// Rank 0 computes for 0.3 s. Then each sends `count` small messages and a large one to the next.
static void ring(int count) {
  static char sent[1 << 20];
  static char received[1 << 20];
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0)
    usleep(300000);
  for (int turn = 0; turn <= count; ++turn) {
    const int bytes = turn < count ? 1000 : (int)sizeof sent;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend(sent, bytes, MPI_BYTE, (rank + 1) % size, 7, MPI_COMM_WORLD, &request);
    MPI_Recv(received, bytes, MPI_BYTE, MPI_ANY_SOURCE, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
}

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  const int count = atoi(argv[2]);
  if (strcmp(argv[1], "threads") == 0) {
    for (int made = 0; made < count; ++made) {
      pthread_t thread;
      pthread_create(&thread, NULL, ask_rank, NULL);
      pthread_join(thread, NULL);
    }
  } else {
    ring(count);
  }
  if (strcmp(argv[1], "crash") == 0)
    _exit(3);
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  MPI_Finalize();
  // In KiB. The sanitizers take more than that themselves.
  return argc > 3 && strcmp(argv[3], "small") == 0 && usage.ru_maxrss > 40000;
}
