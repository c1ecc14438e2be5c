#pragma once

#include "runtime/startup/job_server.hpp"
#include "tools/mpiexec/deadline.hpp"

#include <optional>
#include <string>
#include <vector>

namespace missive {

/// Why a job didn't succeed.
struct verdict {
  int status = 0;
  std::string reason;
  /// Whether the ranks that are still running must be stopped.
  bool fatal = false;
};

/// Knows how far each rank has come, and so what its end means for the job.
class roster {
public:
  void add(pid_t process);
  void record(const rank_event& event);

  /// Takes a status from `waitpid`. A process that isn't a rank's is ignored.
  void record_exit(pid_t process, int wait_status);

  /// Ends the job, unless an earlier cause already has.
  void condemn(int status, std::string reason);

  /// The same, but replaces an earlier cause with the same status, as a mere effect of this one.
  void overrule(int status, std::string reason);

  /// Draws the conclusions that are due, and returns when the next one is.
  moment review();

  [[nodiscard]] const verdict& outcome() const noexcept { return outcome_; }
  [[nodiscard]] bool all_exited() const noexcept { return exited_ == ranks_.size(); }

  /// Signals each rank's MPI process, or if it hasn't joined, the process that we started.
  void signal_ranks(int signal) const noexcept;

private:
  struct member {
    pid_t started;
    /// Differs from `started` behind a wrapper.
    pid_t joined = 0;
    bool left = false;
    bool disconnected = false;
    bool exited = false;
  };

  std::vector<member> ranks_;
  std::size_t exited_ = 0;
  bool any_joined_ = false;
  /// The first rank that exited happily without joining: harmless until another one joins.
  std::optional<std::size_t> absentee_;
  /// The first rank whose connection broke, and until when we wait to hear its exit status.
  int vanished_ = 0;
  moment vanished_deadline_ = never;
  verdict outcome_;
};

} // namespace missive
