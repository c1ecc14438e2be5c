#pragma once

#include <mpi.h>

#include <cerrno>
#include <system_error>

namespace missive::bench {

inline int world_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

inline int world_size() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

/// Collective: the largest `value` of any rank.
inline double world_max(double value) {
  double largest = 0;
  MPI_Allreduce(&value, &largest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return largest;
}

/// Throws `errno` unless the system call named `call` succeeded.
inline void require(bool succeeded, const char* call) {
  if (!succeeded)
    throw std::system_error(errno, std::generic_category(), call);
}

} // namespace missive::bench
