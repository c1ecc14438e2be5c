/* The ULFM calls, on three ranks or more of a job that outlives its last one. */

#include "tests/support/scenario.h"

#define EXPECT(condition) expect(condition, #condition, __LINE__)

static void expect(int holds, const char* text, int line) {
  if (!holds) {
    (void)fprintf(stderr, "rank %d, line %d: %s\n", rank, line, text);
    MPI_Abort(WORLD, 3);
  }
}

static int class_of(int code) {
  int found = 0;
  MPI_Error_class(code, &found);
  return found;
}

static int receive_from(int source, MPI_Comm comm) {
  return class_of(MPI_Recv(result, large, MPI_INT, source, 0, comm, MPI_STATUS_IGNORE));
}

/* Returns the dead rank, once this one knows of its death. */
static int lose_the_last(void) {
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  if (rank == size - 1)
    (void)raise(SIGKILL);
  EXPECT(class_of(MPI_Probe(size - 1, 99, WORLD, MPI_STATUS_IGNORE)) == MPIX_ERR_PROC_FAILED);
  return size - 1;
}

static void calls_that_need_the_dead_fail(void) {
  const int dead = lose_the_last();
  EXPECT(receive_from(dead, WORLD) == MPIX_ERR_PROC_FAILED);
  EXPECT(class_of(MPI_Ssend(data, 1, MPI_INT, dead, 0, WORLD)) == MPIX_ERR_PROC_FAILED);
  EXPECT(class_of(MPI_Send(data, large, MPI_INT, dead, 0, WORLD)) == MPIX_ERR_PROC_FAILED);
  EXPECT(class_of(MPI_Barrier(WORLD)) == MPIX_ERR_PROC_FAILED);
  EXPECT(class_of(MPI_Allreduce(data, result, large, MPI_INT, MPI_SUM, WORLD)) ==
         MPIX_ERR_PROC_FAILED);
}

static void the_living_still_talk(void) {
  const int living = lose_the_last();
  const int left = (rank + living - 1) % living;
  data[large - 1] = rank + 1;
  EXPECT(MPI_Sendrecv(data, large, MPI_INT, (rank + 1) % living, 0, result, large, MPI_INT, left, 0,
                      WORLD, MPI_STATUS_IGNORE) == MPI_SUCCESS);
  EXPECT(result[large - 1] == left + 1);
}

static void last_words_arrive(void) {
  data[0] = 42;
  if (rank == size - 1)
    MPI_Send(data, 1, MPI_INT, 0, 0, WORLD);
  const int dead = lose_the_last();
  if (rank == 0)
    EXPECT(receive_from(dead, WORLD) == MPI_SUCCESS && result[0] == 42);
}

static void the_failed_group_names_the_dead(void) {
  const int dead = lose_the_last();
  MPI_Group failed = MPI_GROUP_NULL;
  MPI_Group everyone = MPI_GROUP_NULL;
  MPIX_Comm_get_failed(WORLD, &failed);
  MPI_Comm_group(WORLD, &everyone);
  const int first = 0;
  int found = 0;
  MPI_Group_size(failed, &found);
  EXPECT(found == 1);
  MPI_Group_translate_ranks(failed, 1, &first, everyone, &found);
  EXPECT(found == dead);
  MPI_Group_free(&everyone);
  MPI_Group_free(&failed);

  MPIX_Comm_failure_get_acked(WORLD, &failed);
  EXPECT(failed == MPI_GROUP_EMPTY);
  MPIX_Comm_failure_ack(WORLD);
  MPIX_Comm_failure_get_acked(WORLD, &failed);
  MPI_Group_size(failed, &found);
  EXPECT(found == 1);
  MPI_Group_free(&failed);
}

static void a_wildcard_resumes_when_acknowledged(void) {
  lose_the_last();
  if (rank == 1) {
    EXPECT(receive_from(0, WORLD) == MPI_SUCCESS);
    MPI_Send(&size, 1, MPI_INT, 0, 0, WORLD);
  } else if (rank == 0) {
    MPI_Request request = MPI_REQUEST_NULL;
    int count = 0;
    EXPECT(receive_from(MPI_ANY_SOURCE, WORLD) == MPIX_ERR_PROC_FAILED);
    MPI_Irecv(result, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &request);
    EXPECT(class_of(MPI_Wait(&request, MPI_STATUS_IGNORE)) == MPIX_ERR_PROC_FAILED_PENDING);
    MPIX_Comm_ack_failed(WORLD, size, &count);
    EXPECT(count == 1);
    MPI_Send(data, 1, MPI_INT, 1, 0, WORLD);
    EXPECT(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS && result[0] == size);
  }
}

static void all_agree(void) {
  const int living = lose_the_last();
  int flag = ~(1 << rank);
  EXPECT(class_of(MPIX_Comm_agree(WORLD, &flag)) == MPIX_ERR_PROC_FAILED);
  EXPECT(flag == -(1 << living));
  MPIX_Comm_failure_ack(WORLD);
  MPI_Request request = MPI_REQUEST_NULL;
  flag = rank != 1 ? 3 : 1;
  MPIX_Comm_iagree(WORLD, &flag, &request);
  EXPECT(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS && flag == 1);
}

static void shrinking_closes_ranks(void) {
  const int living = lose_the_last();
  MPI_Comm shrunk[2];
  MPI_Request request = MPI_REQUEST_NULL;
  MPIX_Comm_shrink(WORLD, &shrunk[0]);
  MPIX_Comm_ishrink(WORLD, &shrunk[1], &request);
  EXPECT(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS);
  for (int index = 0; index < 2; ++index) {
    data[large - 1] = 1;
    EXPECT(MPI_Allreduce(data, result, large, MPI_INT, MPI_SUM, shrunk[index]) == MPI_SUCCESS);
    EXPECT(result[large - 1] == living);
    MPI_Comm_free(&shrunk[index]);
  }
}

/* Nobody dies, so this one also runs in an ordinary job. */
static void revoking_wakes_all(void) {
  MPI_Comm team = MPI_COMM_NULL;
  MPI_Comm_dup(WORLD, &team);
  MPI_Comm_set_errhandler(team, MPI_ERRORS_RETURN);
  MPI_Barrier(WORLD);
  if (rank == 0)
    MPIX_Comm_revoke(team);
  else if (rank == 1)
    EXPECT(receive_from(0, team) == MPIX_ERR_REVOKED);
  else
    EXPECT(class_of(MPI_Barrier(team)) == MPIX_ERR_REVOKED);
  int flag = 0;
  MPIX_Comm_is_revoked(team, &flag);
  EXPECT(flag);
  EXPECT(class_of(MPI_Send(data, 1, MPI_INT, 0, 0, team)) == MPIX_ERR_REVOKED);
  EXPECT(MPIX_Comm_agree(team, &flag) == MPI_SUCCESS && flag);
  EXPECT(MPI_Barrier(WORLD) == MPI_SUCCESS);
  MPI_Comm_free(&team);
}

static void revoking_ends_a_long_queue_of_collectives(void) {
  enum { calls = 600 };
  MPI_Request requests[calls];
  MPI_Comm team = MPI_COMM_NULL;
  MPI_Comm_dup(WORLD, &team);
  MPI_Comm_set_errhandler(team, MPI_ERRORS_RETURN);
  for (int call = 0; call < calls; ++call)
    MPI_Ibarrier(team, &requests[call]);
  EXPECT(MPI_Waitall(calls, requests, MPI_STATUSES_IGNORE) == MPI_SUCCESS);
  for (int call = 0; rank != 0 && call < calls; ++call)
    MPI_Ibarrier(team, &requests[call]);
  MPI_Barrier(WORLD);
  if (rank == 0)
    MPIX_Comm_revoke(team);
  for (int call = 0; rank != 0 && call < calls; ++call)
    EXPECT(class_of(MPI_Wait(&requests[call], MPI_STATUS_IGNORE)) == MPIX_ERR_REVOKED);
  MPI_Comm_free(&team);
}

static void errors_stay_fatal_by_default(void) {
  if (rank == size - 1)
    (void)raise(SIGKILL);
  receive_from(size - 1, WORLD);
}

int main(int argc, char** argv) {
  const struct scenario all[] = {
      SCENARIO(calls_that_need_the_dead_fail),
      SCENARIO(the_living_still_talk),
      SCENARIO(last_words_arrive),
      SCENARIO(the_failed_group_names_the_dead),
      SCENARIO(a_wildcard_resumes_when_acknowledged),
      SCENARIO(all_agree),
      SCENARIO(shrinking_closes_ranks),
      SCENARIO(revoking_wakes_all),
      SCENARIO(revoking_ends_a_long_queue_of_collectives),
      SCENARIO(errors_stay_fatal_by_default),
  };
  return run_scenario(argc, argv, all, sizeof all / sizeof *all);
}
