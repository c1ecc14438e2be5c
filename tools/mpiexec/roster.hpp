#pragma once

#include "runtime/startup/job_server.hpp"
#include "runtime/startup/notices.hpp"
#include "tools/mpiexec/deadline.hpp"
#include "tools/mpiexec/progress.hpp"

#include <map>

namespace missive {

/// Knows how far each of a host's ranks has come, and so what its end means for the job.
class roster {
public:
  roster(progress& state, bool job_outlives_ranks) noexcept
      : state_(state), job_outlives_ranks_(job_outlives_ranks) {}

  void add(int rank, pid_t process);
  void record(const rank_event& event);

  /// Takes a status from `waitpid`. A process that isn't a rank's is ignored.
  void record_exit(pid_t process, int wait_status);

  /// From now on, a rank that fails may do so because the job is being stopped.
  void close_inquiry() noexcept { is_inquiring_ = false; }

  /// Draws the conclusions that are due, and returns when the next one is.
  moment review();

  /// The deaths since the last call, in a job that outlives its ranks.
  [[nodiscard]] std::vector<notice> take_deaths() noexcept { return std::exchange(deaths_, {}); }

  [[nodiscard]] bool is_empty() const noexcept { return ranks_.empty(); }
  [[nodiscard]] bool all_exited() const noexcept { return exited_ == ranks_.size(); }

  /// Signals each rank's MPI process, or if it hasn't joined, the process that we started.
  void signal_ranks(int signal) const noexcept;

private:
  struct member {
    pid_t started = 0;
    /// Differs from `started` behind a wrapper.
    pid_t joined = 0;
    bool left = false;
    bool disconnected = false;
    bool exited = false;
  };

  void blame(int rank, cause kind, int status, std::string reason);

  progress& state_;
  bool job_outlives_ranks_;
  std::vector<notice> deaths_;
  bool is_inquiring_ = true;
  std::map<int, member> ranks_;
  std::size_t exited_ = 0;
  /// The ranks whose connection broke, and until when we wait to hear each one's exit status.
  std::deque<std::pair<int, moment>> vanished_;
};

} // namespace missive
