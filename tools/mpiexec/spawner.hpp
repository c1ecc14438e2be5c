#pragma once

#include "runtime/startup/job_server.hpp"
#include "tools/mpiexec/options.hpp"
#include "tools/mpiexec/output_relay.hpp"

#include <sys/resource.h>

#include <csignal>

namespace missive {

/// Starts a job's processes.
class spawner {
public:
  /// Checks all that can be checked before any rank runs, and throws if the job can't start.
  spawner(job_options options, const sigset_t& rank_signal_mask);

  [[nodiscard]] int size() const noexcept { return static_cast<int>(app_numbers_.size()); }
  [[nodiscard]] job_plan plan() const;

  /// Starts `rank`, which dies with the calling thread, and returns its process id.
  [[nodiscard]] pid_t spawn(int rank, std::uint64_t job_id, output_relay& relay);

private:
  void reserve_descriptors(std::size_t ranks);

  job_options options_;
  sigset_t signal_mask_;
  rlimit descriptor_limit_{};
  unique_fd no_input_;
  /// One for each app.
  std::vector<std::string> programs_;
  /// One for each rank; `bindings_` is empty if ranks aren't bound.
  std::vector<int> app_numbers_;
  std::vector<cpu_mask> bindings_;
};

} // namespace missive
