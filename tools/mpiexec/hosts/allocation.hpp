#pragma once

#include "tools/mpiexec/hosts/host_list.hpp"

namespace missive {

/// The hosts that a batch system has given to the job in which we run.
struct allocation {
  /// Empty outside such a job.
  host_list hosts;
  bool is_slurm = false;
};

[[nodiscard]] allocation find_allocation();

} // namespace missive
