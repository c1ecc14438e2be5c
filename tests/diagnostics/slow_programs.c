/* Correct programs that stand still for long. Most go on when rank 0's standard input ends. */

#include "tests/support/scenario.h"

#include <poll.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>

static sem_t* go;

static void say_ready(void) {
  printf("%d\n", getpid());
  fflush(stdout);
}

static int input_has_ended(int milliseconds) {
  struct pollfd input = {STDIN_FILENO, POLLIN, 0};
  return poll(&input, 1, milliseconds) > 0;
}

static void release_all(void) {
  for (int other = 0; other < size; ++other)
    MPI_Bsend(data, 1, MPI_INT, other, 1, WORLD);
}

static void get_ready(void) {
  static char room[4096];
  MPI_Buffer_attach(room, sizeof room);
  if (rank == 0)
    say_ready();
}

static void receive_release(void) {
  MPI_Recv(result, 1, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
}

static void* compute(void* unused) {
  /* Only this thread, so that the other tests keep the cores. */
  setpriority(PRIO_PROCESS, 0, 19);
  while (!input_has_ended(0)) {
  }
  release_all();
  return unused;
}

static void* read_input(void* unused) {
  getchar();
  release_all();
  return unused;
}

static void* doze(void* unused) {
  input_has_ended(-1);
  release_all();
  return unused;
}

static void* await_semaphore(void* unused) {
  while (sem_wait(go) != 0) {
  }
  release_all();
  return unused;
}

static void in_turn(void* (*work)(void*)) {
  get_ready();
  if (rank == 0)
    work(NULL);
  receive_release();
}

static void in_a_thread(void* (*work)(void*)) {
  const int has_thread = rank == 0;
  pthread_t thread;
  get_ready();
  if (has_thread)
    pthread_create(&thread, NULL, work, NULL);
  receive_release();
  if (has_thread)
    pthread_join(thread, NULL);
}

static void long_computation(void) {
  in_turn(compute);
}

static void wait_for_input(void) {
  in_turn(read_input);
}

static void computing_thread(void) {
  in_a_thread(compute);
}

static void reading_thread(void) {
  in_a_thread(read_input);
}

static void late_thread(void) {
  in_a_thread(doze);
}

static void make_semaphore(int sharing) {
  go = mmap(NULL, sizeof *go, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
  sem_init(go, sharing == MAP_SHARED, 0);
}

static void thread_woken_by_a_child(void) {
  make_semaphore(MAP_SHARED);
  if (rank == 0 && fork() == 0) {
    input_has_ended(-1);
    _exit(sem_post(go));
  }
  in_a_thread(await_semaphore);
}

static void post_once_input_ends(int unused) {
  (void)unused;
  if (input_has_ended(0))
    sem_post(go);
}

static void thread_woken_by_a_signal(void) {
  make_semaphore(MAP_PRIVATE);
  signal(SIGUSR1, post_once_input_ends);
  in_a_thread(await_semaphore);
}

static void thread_woken_by_a_timer(void) {
  const struct itimerval distant = {{0, 0}, {1000, 0}};
  make_semaphore(MAP_PRIVATE);
  signal(SIGALRM, post_once_input_ends);
  setitimer(ITIMER_REAL, &distant, NULL);
  in_a_thread(await_semaphore);
}

/* Rank 0 is stopped in its receive, and only then is its message sent. */
static void stopped_rank(void) {
  int process = getpid();
  MPI_Bcast(&process, 1, MPI_INT, 0, WORLD);
  get_ready();
  if (rank == 1) {
    usleep(200000);
    kill(process, SIGSTOP);
    MPI_Send(data, 1, MPI_INT, 0, 2, WORLD);
  } else if (rank == 0) {
    MPI_Recv(data, 1, MPI_INT, 1, 2, WORLD, MPI_STATUS_IGNORE);
    read_input(NULL);
  }
  receive_release();
}

/* The child is a job of its own, and sends when it gets SIGUSR1. */
static void waits_for_another_job(void) {
  char* arguments[] = {"waits_for_another_job", NULL};
  char program[4096] = "";
  int process = getpid();
  MPI_Comm other;
  MPI_Comm_get_parent(&other);
  if (other != MPI_COMM_NULL) {
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGUSR1);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    MPI_Send(&process, 1, MPI_INT, 0, 0, other);
    sigwaitinfo(&awaited, NULL);
    MPI_Send(data, 1, MPI_INT, 0, 1, other);
    return;
  }
  if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
    abort();
  MPI_Comm_spawn(program, arguments, 1, MPI_INFO_NULL, 0, WORLD, &other, MPI_ERRCODES_IGNORE);
  if (rank == 0) {
    MPI_Recv(&process, 1, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE);
    printf("%d\n", process);
    fflush(stdout);
    MPI_Recv(data, 1, MPI_INT, 0, 1, other, MPI_STATUS_IGNORE);
  }
  MPI_Bcast(data, 1, MPI_INT, 0, WORLD);
}

/* On a slow link, both ranks sleep for long while data is on its way. */
static void one_round_trip(void) {
  enum { count = 2000 };
  if (rank == 0)
    MPI_Send(data, count, MPI_INT, 1, 0, WORLD);
  MPI_Recv(data, rank == 0 ? 0 : count, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
  if (rank == 1)
    MPI_Send(data, 0, MPI_INT, 0, 0, WORLD);
}

/* Something of everything for `missive inspect` to find. */
static void busy_mailboxes(void) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Comm named;
  MPI_Comm_dup(WORLD, &named);
  MPI_Comm_set_name(named, "\"edges\" \xff");
  if (rank == 0)
    MPI_Irecv(result, 25, MPI_INT, MPI_ANY_SOURCE, 4, named, &request);
  if (rank == 1)
    MPI_Send(data, 1000, MPI_INT, 0, 3, WORLD);
  if (rank == 0)
    MPI_Probe(1, 3, WORLD, MPI_STATUS_IGNORE);
  in_turn(compute);
  if (rank == 0)
    MPI_Recv(data, 1000, MPI_INT, 1, 3, WORLD, MPI_STATUS_IGNORE);
  if (rank == 1)
    MPI_Send(data, 25, MPI_INT, 0, 4, named);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Datatypes and counts that differ, but that the standard lets match. */
static void unlike_but_matching(void) {
  int position = 0;
  MPI_Datatype pairs;
  MPI_Request request;
  MPI_Type_vector(2, 1, 3, MPI_2INT, &pairs);
  MPI_Type_commit(&pairs);
  if (rank == 0) {
    MPI_Send(data, 2, pairs, 1, 0, WORLD);
    MPI_Pack(data, 1, MPI_DOUBLE, result, 64, &position, WORLD);
    MPI_Send(result, position, MPI_PACKED, 1, 0, WORLD);
    MPI_Isend(data, 0, MPI_FLOAT, 1, 0, WORLD, &request);
    MPI_Request_free(&request);
  } else if (rank == 1) {
    MPI_Recv(data, 100, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(data, 1, MPI_DOUBLE, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(data, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  }
  MPI_Bcast(data, rank == 0 ? 1 : 4, rank == 0 ? pairs : MPI_INT, 0, WORLD);
  MPI_Gather(rank == 0 ? MPI_IN_PLACE : data, 4, MPI_INT, result, 1, pairs, 0, WORLD);
}

int main(int argc, char** argv) {
  static const struct scenario all[] = {
      SCENARIO(long_computation),
      SCENARIO(wait_for_input),
      SCENARIO(computing_thread),
      SCENARIO(reading_thread),
      SCENARIO(late_thread),
      SCENARIO(thread_woken_by_a_child),
      SCENARIO(thread_woken_by_a_signal),
      SCENARIO(thread_woken_by_a_timer),
      SCENARIO(stopped_rank),
      SCENARIO(waits_for_another_job),
      SCENARIO(one_round_trip),
      SCENARIO(busy_mailboxes),
      SCENARIO(unlike_but_matching),
  };
  return run_scenario(argc, argv, all, sizeof all / sizeof *all);
}
