/* A program that isn't linked to the driver, and loads it only after it has sent messages. */

#include <cuda.h>
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define QUOTE(name) #name
#define DRIVER(name) ((__typeof__(&name))dlsym(driver, QUOTE(name)))
#define EXPECT(condition) expect(condition, #condition)

static int rank;

static void expect(int holds, const char* condition) {
  if (!holds) {
    fprintf(stderr, "rank %d expected %s\n", rank, condition);
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
}

static void swap(void* value) {
  MPI_Sendrecv_replace(value, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD,
                       MPI_STATUS_IGNORE);
}

static int is_loaded(const char* name) {
  return dlopen(name, RTLD_LAZY | RTLD_NOLOAD) != NULL;
}

int main(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int value = rank;
  swap(&value);

  /* Watching for the driver must not keep another library loaded. */
  void* const other = dlopen("libBrokenLocale.so.1", RTLD_LAZY);
  EXPECT(other != NULL);
  swap(&value);
  dlclose(other);
  EXPECT(!is_loaded("libBrokenLocale.so.1"));
  swap(&value);
  EXPECT(value == 1 - rank);

  /* Rank 1 never loads it, and still exchanges with a GPU. */
  enum { count = 100000 };
  static int values[count];
  if (rank == 1) {
    MPI_Recv(values, count, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    EXPECT(values[count - 1] == 42);
    value = 7;
    swap(&value);
    EXPECT(!is_loaded("libcuda.so.1"));
    return MPI_Finalize();
  }

  EXPECT(!is_loaded("libcuda.so.1"));
  void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
  EXPECT(driver != NULL);
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_SELF);
  CUcontext context = NULL;
  CUdeviceptr memory = 0;
  EXPECT(DRIVER(cuCtxGetCurrent)(&context) == CUDA_ERROR_NOT_INITIALIZED);
  EXPECT(DRIVER(cuInit)(0) == CUDA_SUCCESS);
  DRIVER(cuDevicePrimaryCtxRetain)(&context, 0);
  DRIVER(cuCtxPushCurrent)(context);
  DRIVER(cuMemAlloc)(&memory, sizeof values);
  values[count - 1] = 42;
  DRIVER(cuMemcpy)(memory, (CUdeviceptr)values, sizeof values);
  MPI_Send((void*)memory, count, MPI_INT, 1, 0, MPI_COMM_WORLD);
  swap((void*)memory);
  DRIVER(cuMemcpy)((CUdeviceptr)&value, memory, sizeof value);
  EXPECT(value == 7);
  return MPI_Finalize();
}
