#pragma once

#include "runtime/startup/job_server.hpp"
#include "tools/mpiexec/assignment.hpp"
#include "tools/mpiexec/output_relay.hpp"

#include <sys/resource.h>

#include <csignal>

namespace missive {

/// Starts a host's ranks.
class spawner {
public:
  /// Checks all that can be checked before any rank runs, and throws if the job can't start.
  spawner(const assignment& share, const sigset_t& rank_signal_mask);

  [[nodiscard]] const std::vector<int>& ranks() const noexcept { return ranks_; }
  [[nodiscard]] job_plan plan() const;
  /// As it was before this process raised it.
  [[nodiscard]] const rlimit& descriptor_limit() const noexcept { return descriptor_limit_; }

  /// Starts `rank`, which dies with the calling thread, and returns its process id.
  [[nodiscard]] pid_t spawn(int rank, std::uint64_t server_id, output_relay& relay);

private:
  void reserve_descriptors(std::size_t ranks);

  const assignment& share_;
  sigset_t signal_mask_;
  rlimit descriptor_limit_{};
  unique_fd no_input_;
  /// By number: the apps that have ranks here, and the files that they run.
  std::map<int, app_options> apps_;
  std::map<int, std::string> programs_;
  std::vector<int> ranks_;
  /// One for each rank; empty if ranks aren't bound.
  std::vector<cpu_mask> bindings_;
};

} // namespace missive
