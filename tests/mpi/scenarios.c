/* What needs a process of its own: the argument names a scenario, and CMakeLists.txt has the
 * output that it must give. */

#include <mpi.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { large_count = 1 << 20 };

static int outgoing[large_count];
static int incoming[large_count];
static int intercepted;

/* A profiling library's wrapper. */
int MPI_Send(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  ++intercepted;
  return PMPI_Send(data, count, type, to, tag, comm);
}

static int start(void) {
  int rank = -1;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

static void profiling(void) {
  const int rank = start();
  MPI_Send(outgoing, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
  MPI_Sendrecv_replace(outgoing, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD,
                       MPI_STATUS_IGNORE);
  MPI_Bcast(outgoing, 1, MPI_INT, 0, MPI_COMM_WORLD);
  MPI_Finalize();
  printf("intercepted %d call\n", intercepted);
}

static void before_init(void) {
  MPI_Barrier(MPI_COMM_WORLD);
}

static void after_finalize(void) {
  MPI_Comm copy = MPI_COMM_NULL;
  start();
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  MPI_Finalize();
  MPI_Barrier(copy);
}

static void second_init(void) {
  start();
  start();
}

static void fatal_error(void) {
  if (start() == 1)
    MPI_Ssend(outgoing, 1, MPI_INT, 9, 0, MPI_COMM_WORLD);
  MPI_Barrier(MPI_COMM_WORLD);
}

static void abort_job(void) {
  if (start() == 1)
    MPI_Abort(MPI_COMM_WORLD, 42);
  MPI_Barrier(MPI_COMM_WORLD);
}

static void print_stage(const char* label) {
  int initialized = -1;
  int finalized = -1;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  printf("%s=%d%d ", label, initialized, finalized);
}

static int clean_up(MPI_Comm comm, int keyval, void* label, void* state) {
  (void)comm, (void)keyval, (void)state;
  print_stage(label);
  return MPI_Barrier(MPI_COMM_WORLD);
}

static void stages(void) {
  static char labels[2][4] = {"old", "new"};
  print_stage("before");
  start();
  for (int index = 0; index < 2; ++index) {
    int keyval = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, clean_up, &keyval, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, keyval, labels[index]);
  }
  MPI_Finalize();
  print_stage("after");
  puts("");
}

/* Rank 0 finalizes with sends under way, one of which nobody receives. */
static void unfinished_sends(void) {
  const int rank = start();
  int sum = 0;
  outgoing[large_count - 1] = 21;
  if (rank == 0) {
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    MPI_Bsend(outgoing, large_count, MPI_INT, 1, 0, MPI_COMM_WORLD);
  }
  for (int tag = 0; tag < 2; ++tag) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0) {
      MPI_Isend(outgoing, large_count, MPI_INT, 1, tag, MPI_COMM_WORLD, &request);
      MPI_Request_free(&request);
    } else {
      MPI_Recv(incoming, large_count, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      sum += incoming[large_count - 1];
      incoming[large_count - 1] = 0;
    }
  }
  MPI_Finalize();
  printf("received %d\n", sum);
}

/* Above the default eager limit, so the send returns only if the setting took effect. */
static void control_variable(void) {
  const MPI_Count limit = 1 << 20;
  const MPI_Count negative = -1;
  int number = 0;
  MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
  MPI_T_init_thread(MPI_THREAD_SINGLE, &number);
  MPI_T_cvar_get_index("MISSIVE_EAGER_LIMIT", &number);
  MPI_T_cvar_handle_alloc(number, NULL, &handle, &number);
  const int refused = MPI_T_cvar_write(handle, &negative) == MPI_T_ERR_INVALID;
  MPI_T_cvar_write(handle, &limit);
  const int other = 1 - start();
  MPI_Send(outgoing, 100000, MPI_INT, other, 0, MPI_COMM_WORLD);
  MPI_Recv(incoming, 100000, MPI_INT, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Finalize();
  printf("refused %d and sent eagerly\n", refused);
}

int main(int argc, char** argv) {
  const struct {
    const char* name;
    void (*run)(void);
  } all[] = {{"profiling", profiling},
             {"before_init", before_init},
             {"after_finalize", after_finalize},
             {"second_init", second_init},
             {"fatal_error", fatal_error},
             {"abort", abort_job},
             {"stages", stages},
             {"unfinished_sends", unfinished_sends},
             {"control_variable", control_variable}};
  for (size_t index = 0; argc == 2 && index < sizeof all / sizeof *all; ++index) {
    if (strcmp(argv[1], all[index].name) == 0) {
      all[index].run();
      return EXIT_SUCCESS;
    }
  }
  return EXIT_FAILURE;
}
