/* For MPI programs in C whose first argument names a scenario. */

#pragma once

#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define SCENARIO(name) {#name, name}

enum { large = 1 << 18 };

static int rank;
static int size;
static int data[large];
static int result[large];

struct scenario {
  const char* name;
  void (*run)(void);
};

static int run_scenario(int argc, char** argv, const struct scenario* all, size_t count) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  for (size_t index = 0; argc == 2 && index < count; ++index) {
    if (strcmp(argv[1], all[index].name) == 0) {
      all[index].run();
      MPI_Finalize(); /* at: finalize */
      return 0;
    }
  }
  return MPI_Abort(WORLD, 2);
}
