/* A catalogue of classic mistakes. The tests find a line by its "at:" comment. */

#include "tests/support/scenario.h"

#include <limits.h>

static void receive(int source, int tag, MPI_Comm comm) {
  MPI_Recv(data, 1, MPI_INT, source, tag, comm, MPI_STATUS_IGNORE); /* at: receive */
}

static void send(int destination, int tag, MPI_Comm comm) {
  MPI_Send(data, 1, MPI_INT, destination, tag, comm);
}

static void all_receive_first(void) {
  if (rank == 0)
    printf("about to receive\n");
  receive((rank + size - 1) % size, 0, WORLD);
  send((rank + 1) % size, 0, WORLD);
}

static void all_send_first(void) {
  MPI_Send(data, large, MPI_INT, 1 - rank, 4, WORLD); /* at: large send */
  MPI_Recv(data, large, MPI_INT, 1 - rank, 4, WORLD, MPI_STATUS_IGNORE);
}

static void synchronous_send_to_self(void) {
  MPI_Ssend(data, 1, MPI_INT, rank, 0, WORLD);
  receive(rank, 0, WORLD);
}

static void wrong_tag(void) {
  if (rank == 0)
    send(1, 7, WORLD);
  else
    receive(0, 8, WORLD);
}

static void wrong_source(void) {
  if (rank == 2)
    send(0, 1, WORLD);
  if (rank == 0)
    receive(1, 1, WORLD);
}

static void wrong_destination(void) {
  if (rank == 0)
    send(2, 1, WORLD);
  if (rank == 1)
    receive(0, 1, WORLD);
}

static void wrong_communicator(void) {
  MPI_Comm reversed;
  MPI_Comm_split(WORLD, 0, -rank, &reversed);
  MPI_Comm_set_name(reversed, "halo\033[2J");
  if (rank == 0)
    send(1, 3, WORLD);
  else
    receive(1, 3, reversed);
}

static void one_message_too_few(void) {
  if (rank != 0)
    send(0, 0, WORLD);
  for (int count = 0; rank == 0 && count < size; ++count)
    receive(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD);
}

static void probe_for_nothing(void) {
  MPI_Probe(1 - rank, 5, WORLD, MPI_STATUS_IGNORE);
}

static void wait_before_sending(void) {
  MPI_Request requests[2];
  MPI_Irecv(data, 1, MPI_INT, 1 - rank, 1, WORLD, &requests[0]);
  MPI_Irecv(result, 1, MPI_INT, 1 - rank, 2, WORLD, &requests[1]);
  send(1 - rank, 1, WORLD);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void persistent_send_never_started(void) {
  MPI_Request request;
  if (rank == 0) {
    MPI_Send_init(data, 1, MPI_INT, 1, 9, WORLD, &request);
  } else {
    MPI_Recv_init(data, 1, MPI_INT, 0, 9, WORLD, &request);
    MPI_Start(&request);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void skipped_barrier(void) {
  if (rank != 2)
    MPI_Barrier(WORLD);
}

/* By then collectives go through shared slots. */
static void one_iteration_too_few(void) {
  for (int step = rank == 1; step < 600; ++step)
    MPI_Allreduce(data, result, 1, MPI_INT, MPI_SUM, WORLD);
}

static void skipped_nonblocking_collective(void) {
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank != 0)
    MPI_Ibarrier(WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void different_collectives(void) {
  if (rank == 0)
    MPI_Reduce(data, result, 1, MPI_INT, MPI_SUM, 0, WORLD);
  else
    MPI_Bcast(data, 1, MPI_INT, 0, WORLD); /* at: other collective */
}

static void different_roots(void) {
  MPI_Bcast(data, 1, MPI_INT, 1 - rank, WORLD);
}

static void collectives_in_different_orders(void) {
  MPI_Comm copy;
  MPI_Comm_dup(WORLD, &copy);
  MPI_Barrier(rank == 0 ? WORLD : copy);
  MPI_Barrier(rank == 0 ? copy : WORLD);
}

static void receive_from_broadcast(void) {
  if (rank == 0)
    MPI_Bcast(data, large, MPI_INT, 0, WORLD);
  else
    receive(0, 0, WORLD);
}

static void* receive_from_the_other(void* unused) {
  receive(1 - rank, 6, WORLD);
  return unused;
}

static void joins_a_stuck_thread(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, receive_from_the_other, NULL);
  pthread_join(thread, NULL);
}

static void generalized_request_never_completed(void) {
  MPI_Request request;
  MPI_Grequest_start(NULL, NULL, NULL, NULL, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void skipped_fence(void) {
  MPI_Win window;
  MPI_Win_create(data, sizeof data, 1, MPI_INFO_NULL, WORLD, &window);
  if (rank != 1)
    MPI_Win_fence(0, window);
}

static void wrong_datatype(void) {
  if (rank == 0)
    MPI_Send(data, 4, MPI_INT, 1, 2, WORLD);
  else
    MPI_Recv(data, 4, MPI_FLOAT, 0, 2, WORLD, MPI_STATUS_IGNORE);
}

static void wrong_field_in_a_held_message(void) {
  const int lengths[] = {2, 1};
  const MPI_Aint places[] = {0, 8};
  const MPI_Datatype fields[] = {MPI_INT, rank == 0 ? MPI_DOUBLE : MPI_INT64_T};
  MPI_Datatype record;
  MPI_Type_create_struct(2, lengths, places, fields, &record);
  MPI_Type_commit(&record);
  if (rank == 0) {
    MPI_Send(data, 3, record, 1, 2, WORLD);
  } else {
    MPI_Probe(0, 2, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(data, 3, record, 0, 2, WORLD, MPI_STATUS_IGNORE); /* at: held message */
  }
}

static void wrong_datatype_in_a_collective(void) {
  MPI_Allreduce(data, result, 1, rank == 2 ? MPI_FLOAT : MPI_INT, MPI_SUM, WORLD);
}

static void different_counts(void) {
  MPI_Bcast(data, rank == 1 ? 3 : 2, MPI_INT, 0, WORLD);
}

static void wrong_count_in_a_list(void) {
  const int counts[] = {1, 1, 2};
  const int places[] = {0, 1, 2};
  MPI_Gatherv(data, 1, MPI_INT, result, counts, places, MPI_INT, 0, WORLD);
}

static void different_operations(void) {
  MPI_Request request;
  MPI_Iallreduce(data, result, 1, MPI_INT, rank == 1 ? MPI_MAX : MPI_SUM, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void leaked_request(void) {
  MPI_Request request;
  if (rank == 0)
    MPI_Isend(data, 1, MPI_INT, 1, 11, WORLD, &request);
  else
    receive(0, 11, WORLD);
}

static void store_at(volatile int* place) {
  *place = 1; /* at: store */
}

static void null_pointer(void) {
  if (rank == 1)
    store_at(NULL); /* at: call */
  MPI_Barrier(WORLD);
}

static int recurse(int depth) { /* NOLINT(misc-no-recursion) */
  return depth == INT_MAX ? 0 : recurse(depth + 1) + 1;
}

static void stack_overflow(void) {
  data[0] = recurse(0);
}

static void on_crash(int signal_number) {
  _exit(signal_number + 40);
}

static void handles_its_own_crash(void) {
  signal(SIGABRT, on_crash);
  abort();
}

int main(int argc, char** argv) {
  static const struct scenario all[] = {
      SCENARIO(all_receive_first),
      SCENARIO(all_send_first),
      SCENARIO(synchronous_send_to_self),
      SCENARIO(wrong_tag),
      SCENARIO(wrong_source),
      SCENARIO(wrong_destination),
      SCENARIO(wrong_communicator),
      SCENARIO(one_message_too_few),
      SCENARIO(probe_for_nothing),
      SCENARIO(wait_before_sending),
      SCENARIO(persistent_send_never_started),
      SCENARIO(skipped_barrier),
      SCENARIO(one_iteration_too_few),
      SCENARIO(skipped_nonblocking_collective),
      SCENARIO(different_collectives),
      SCENARIO(different_roots),
      SCENARIO(collectives_in_different_orders),
      SCENARIO(receive_from_broadcast),
      SCENARIO(joins_a_stuck_thread),
      SCENARIO(generalized_request_never_completed),
      SCENARIO(skipped_fence),
      SCENARIO(wrong_datatype),
      SCENARIO(wrong_field_in_a_held_message),
      SCENARIO(wrong_datatype_in_a_collective),
      SCENARIO(different_counts),
      SCENARIO(wrong_count_in_a_list),
      SCENARIO(different_operations),
      SCENARIO(leaked_request),
      SCENARIO(null_pointer),
      SCENARIO(stack_overflow),
      SCENARIO(handles_its_own_crash),
  };
  if (getenv("HANDLE_CRASH_BEFORE_INIT") != NULL)
    signal(SIGSEGV, on_crash);
  return run_scenario(argc, argv, all, sizeof all / sizeof *all);
}
