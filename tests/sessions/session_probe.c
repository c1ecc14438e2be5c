/* Takes the steps that its arguments name. */

#include <mpi.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { large_count = 1 << 20 };

static int data[large_count];
static MPI_Session session = MPI_SESSION_NULL;
static MPI_Comm comm = MPI_COMM_NULL;
static int rank;
static int size;

static void connect_all(void) {
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "probe", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  MPI_Group_free(&group);
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
}

static void print_sum(void) {
  int sum = 1;
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm);
  if (rank == 0)
    printf("sum %d\n", sum);
}

/* Rank 0 goes on while its sends wait for a slow receiver. */
static void send_and_forget(void) {
  if (rank == 0) {
    MPI_Request request = MPI_REQUEST_NULL;
    data[large_count - 1] = 14;
    MPI_Session_attach_buffer(session, MPI_BUFFER_AUTOMATIC, 0);
    MPI_Bsend(data, large_count, MPI_INT, size - 1, 0, comm);
    MPI_Isend(data, large_count, MPI_INT, size - 1, 0, comm, &request);
    MPI_Request_free(&request);
    MPI_Send(data + large_count - 1, 1, MPI_INT, size - 1, 0, comm);
  } else if (rank == size - 1) {
    int sum = 0;
    for (int message = 0; message < 3; ++message) {
      const int count = message < 2 ? large_count : 1;
      usleep(50000);
      data[count - 1] = 0;
      MPI_Recv(data, count, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
      sum += data[count - 1];
    }
    printf("received %d\n", sum);
  }
}

static void print_stage(void) {
  int initialized = -1;
  int finalized = -1;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  printf("stage %d%d\n", initialized, finalized);
}

static void take(const char* step) {
  if (strcmp(step, "init") == 0)
    MPI_Init(NULL, NULL);
  else if (strcmp(step, "finalize") == 0)
    MPI_Finalize();
  else if (strcmp(step, "open") == 0)
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  else if (strcmp(step, "close") == 0)
    MPI_Session_finalize(&session);
  else if (strcmp(step, "connect") == 0)
    connect_all();
  else if (strcmp(step, "sum") == 0)
    print_sum();
  else if (strcmp(step, "forget") == 0)
    send_and_forget();
  else if (strcmp(step, "stage") == 0)
    print_stage();
  else if (strcmp(step, "world") == 0)
    MPI_Barrier(MPI_COMM_WORLD);
  else if (strcmp(step, "abort") == 0)
    MPI_Abort(comm, 7);
  else if (strcmp(step, "pause") == 0)
    pause();
  else
    _Exit(strcmp(step, "vanish") == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

int main(int argc, char** argv) {
  for (int index = 1; index < argc; ++index)
    take(argv[index]);
  return EXIT_SUCCESS;
}
