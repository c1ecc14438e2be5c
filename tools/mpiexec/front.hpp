#pragma once

// mpiexec is two processes. The front is the one that the user started: it only passes on signals
// and the exit status. Its child, the keeper, runs the job, and so is still there to end every rank
// when the front is killed with a signal that can't be caught.

#include "base/unique_fd.hpp"
#include "tools/mpiexec/progress.hpp"

#include <csignal>
#include <functional>

namespace missive {

/// What the front writes to the keeper when it gets a signal.
struct signal_notice {
  int signal;
  /// The terminal signals its whole foreground group, so the ranks have this one already.
  bool from_terminal;

  [[nodiscard]] bool ends_job() const noexcept { return signal != SIGUSR1 && signal != SIGUSR2; }
};

struct keeper_link {
  /// Gives `signal_notice`s, and ends when the front dies.
  unique_fd notices;
  /// Readable when a child has exited.
  unique_fd child_exits;
  /// The signal mask that mpiexec was started with.
  sigset_t inherited_mask;
  /// If set, it is given a failure in place of the user, and returns the exit status.
  std::function<int(const progress&)> report;
};

/// Forks, and returns only in the keeper, which is a subreaper and has the job's signals blocked.
[[nodiscard]] keeper_link become_keeper();

} // namespace missive
