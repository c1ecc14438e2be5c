#pragma once

#include "tools/mpiexec/overseer.hpp"

#include <sys/resource.h>

#include <list>

namespace missive {

/// The jobs that a host's ranks have spawned. Each has a launcher of its own, a copy of mpiexec,
/// whose output and verdict count as a rank's.
class offspring {
public:
  offspring(const assignment& share, overseer& boss, const rlimit& descriptor_limit) noexcept
      : share_(share), boss_(boss), descriptor_limit_(descriptor_limit) {}

  /// Starts a launcher that serves `requester`, or tells that why it can't.
  void start(int parent_rank, const unique_fd& requester);

  void watch(event_set& events);
  /// Takes a status from `waitpid`. A process that isn't a launcher is ignored.
  void record_exit(pid_t process, int wait_status);
  void signal_all(int signal) const noexcept;

  [[nodiscard]] bool all_exited() const noexcept { return running_.empty(); }

private:
  struct launcher {
    pid_t process;
    int parent_rank;
    /// Closed once it has told its verdict.
    unique_fd line;
    bool has_reported = false;
  };

  void hear(launcher& child);

  const assignment& share_;
  overseer& boss_;
  const rlimit& descriptor_limit_;
  std::list<launcher> running_;
  int started_ = 0;
};

} // namespace missive
