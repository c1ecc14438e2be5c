/* Two ranks that run out of memory or of descriptors. */

#include "tests/support/scenario.h"

#include <sys/resource.h>

static void lift_the_limit(void) {
  setrlimit(RLIMIT_AS, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
}

/* Leaves the process that much more address space than it has now. */
static void limit_memory(long spare_bytes) {
  char pages[64] = "";
  FILE* const usage = fopen("/proc/self/statm", "r");
  if (usage == NULL || fgets(pages, sizeof pages, usage) == NULL)
    abort();
  (void)fclose(usage);
  const rlim_t bytes = (strtol(pages, NULL, 10) * sysconf(_SC_PAGESIZE)) + spare_bytes;
  setrlimit(RLIMIT_AS, &(struct rlimit){bytes, RLIM_INFINITY});
}

/* Leaves no crumb of any size for the report of the failure. */
static void use_up_the_heap(void) {
  static void* newest = NULL;
  for (size_t bytes = 2048; bytes >= sizeof newest; bytes -= sizeof newest)
    for (void** block = NULL; (block = (void**)malloc(bytes)) != NULL; newest = (void*)block)
      *block = newest;
}

static void use_up_descriptors(void) {
  setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64});
  while (dup(0) >= 0) {
  }
}

static void memory_for_a_buffer(void) {
  void* memory = NULL;
  limit_memory(1L << 24);
  MPI_Alloc_mem(1L << 30, MPI_INFO_NULL, (void*)&memory);
}

static void memory_for_a_window(void) {
  void* memory = NULL;
  MPI_Win window = MPI_WIN_NULL;
  if (rank == 1)
    limit_memory(1L << 24);
  MPI_Win_allocate(1L << 30, 1, MPI_INFO_NULL, WORLD, (void*)&memory, &window);
}

static void memory_for_requests(void) {
  MPI_Request request = MPI_REQUEST_NULL;
  limit_memory(1L << 24);
  for (int tag = 0;; tag = (tag + 1) % 30000)
    MPI_Irecv(result, 1, MPI_INT, 1 - rank, tag, WORLD, &request);
}

static void memory_for_requests_is_returned(void) {
  MPI_Request request = MPI_REQUEST_NULL;
  int code = MPI_SUCCESS;
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  limit_memory(1L << 24);
  use_up_the_heap();
  while (code == MPI_SUCCESS)
    code = MPI_Recv_init(result, 1, MPI_INT, 1 - rank, 0, WORLD, &request);
  lift_the_limit();
  MPI_Error_class(code, &code);
  puts(code == MPI_ERR_NO_MEM ? "MPI_ERR_NO_MEM" : "another class");
}

static void memory_for_communicators(void) {
  MPI_Comm copy = MPI_COMM_NULL;
  limit_memory(1L << 24);
  while (MPI_Comm_dup(WORLD, &copy) == MPI_SUCCESS)
    MPI_Barrier(copy);
}

static void memory_for_unexpected_messages(void) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Barrier(WORLD);
  if (rank == 1) {
    limit_memory(1L << 20);
    MPI_Recv(result, 1, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
  }
  for (int count = 0; count < 10000000; ++count)
    MPI_Issend(data, 1, MPI_INT, 1, 0, WORLD, &request);
}

static void descriptors_for_a_file(void) {
  MPI_File file = MPI_FILE_NULL;
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  if (rank == 1)
    use_up_descriptors();
  MPI_File_open(WORLD, "file", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
}

static void descriptors_to_connect(void) {
  if (rank == 0) {
    use_up_descriptors();
    MPI_Ssend(data, 1, MPI_INT, 1, 0, WORLD);
  } else {
    MPI_Recv(result, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  }
}

static void descriptors_to_accept(void) {
  if (rank == 1) {
    use_up_descriptors();
    MPI_Recv(result, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  } else {
    usleep(300000);
    MPI_Ssend(data, 1, MPI_INT, 1, 0, WORLD);
  }
}

int main(int argc, char** argv) {
  const struct scenario all[] = {
      SCENARIO(memory_for_a_buffer),      SCENARIO(memory_for_a_window),
      SCENARIO(memory_for_requests),      SCENARIO(memory_for_requests_is_returned),
      SCENARIO(memory_for_communicators), SCENARIO(memory_for_unexpected_messages),
      SCENARIO(descriptors_for_a_file),   SCENARIO(descriptors_to_connect),
      SCENARIO(descriptors_to_accept),
  };
  return run_scenario(argc, argv, all, sizeof all / sizeof *all);
}
