/* Usage: doomed PHASE VICTIM MICROSECONDS
 * The victim is killed that long into the phase. If the job goes on, the others count themselves.
 */

#include <mpi.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { large = 1 << 20 };

static double sent[large];
static double received[large];
static const char* phase;
static int rank;
static int size;
static int victim;
static long delay;

static int enter(const char* name) {
  if (strcmp(phase, name) != 0)
    return 0;
  if (rank == victim) {
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    const struct itimerspec when = {.it_value = {.tv_nsec = (delay * 1000) + 1}};
    timer_t timer = NULL;
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0 ||
        timer_settime(timer, 0, &when, NULL) != 0)
      abort();
  }
  return 1;
}

static int has_anyone_died(void) {
  MPI_Group failed = MPI_GROUP_NULL;
  int count = 0;
  MPIX_Comm_get_failed(MPI_COMM_WORLD, &failed);
  MPI_Group_size(failed, &count);
  MPI_Group_free(&failed);
  return count > 0;
}

static int transfer(int count) {
  sent[0] = sent[count - 1] = count + rank;
  const int left = (rank + size - 1) % size;
  const int code = MPI_Sendrecv(sent, count, MPI_DOUBLE, (rank + 1) % size, 0, received, count,
                                MPI_DOUBLE, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (code == MPI_SUCCESS && (received[0] != count + left || received[count - 1] != count + left))
    MPI_Abort(MPI_COMM_WORLD, 3);
  return code;
}

static int collective(int count) {
  sent[0] = sent[count - 1] = count;
  int code = MPI_Allreduce(sent, received, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  if (code != MPI_SUCCESS)
    return code;
  if (received[0] != count * size || received[count - 1] != count * size)
    MPI_Abort(MPI_COMM_WORLD, 3);
  MPI_Request request = MPI_REQUEST_NULL;
  code = MPI_Ibcast(received, count, MPI_DOUBLE, count % size, MPI_COMM_WORLD, &request);
  if (code == MPI_SUCCESS)
    code = MPI_Wait(&request, MPI_STATUS_IGNORE);
  return code != MPI_SUCCESS ? code
                             : MPI_Alltoall(sent, count / size, MPI_DOUBLE, received, count / size,
                                            MPI_DOUBLE, MPI_COMM_WORLD);
}

static void repeat(int (*step)(int)) {
  for (int count = 1; step(count) == MPI_SUCCESS;)
    count = count < large / 10 ? count * 10 : 1;
}

static void contend_for_locks(void) {
  void* memory = NULL;
  MPI_Win window = MPI_WIN_NULL;
  if (MPI_Win_allocate(sizeof(double), sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, &memory,
                       &window) != MPI_SUCCESS)
    return;
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  for (int turn = 0; !has_anyone_died(); ++turn) {
    const int target = turn % size;
    if (MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window) != MPI_SUCCESS)
      break;
    MPI_Fetch_and_op(sent, received, MPI_DOUBLE, target, 0, MPI_SUM, window);
    if (rank == victim)
      usleep(200);
    MPI_Win_unlock(target, window);
  }
  MPI_Win_free(&window);
}

int main(int argc, char** argv) {
  const char* const own_number = getenv("MISSIVE_RANK");
  if (argc != 4 || own_number == NULL)
    return 2;
  phase = argv[1];
  victim = (int)strtol(argv[2], NULL, 10);
  delay = strtol(argv[3], NULL, 10);
  rank = (int)strtol(own_number, NULL, 10);

  const int dies_early = enter("start");
  MPI_Init(NULL, NULL);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  if (dies_early || enter("transfer"))
    repeat(transfer);
  else if (enter("collective"))
    repeat(collective);
  else if (enter("lock"))
    contend_for_locks();

  if (!enter("finalize")) {
    MPI_Comm survivors = MPI_COMM_NULL;
    int count = 1;
    MPIX_Comm_revoke(MPI_COMM_WORLD);
    MPIX_Comm_shrink(MPI_COMM_WORLD, &survivors);
    if (MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, survivors) != MPI_SUCCESS)
      MPI_Abort(MPI_COMM_WORLD, 4);
    printf("%d are left\n", count);
    MPI_Comm_free(&survivors);
  }
  MPI_Finalize();
  while (rank == victim)
    pause();
  return 0;
}
