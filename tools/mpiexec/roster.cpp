#include "tools/mpiexec/roster.hpp"

#include "base/text.hpp"
#include "runtime/startup/job_client.hpp"

#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <cstring>

namespace missive {
namespace {

/// How long a wrapper gets to pass on the status of a rank that died inside it.
constexpr std::chrono::milliseconds wrapper_time{300};

} // namespace

void roster::add(pid_t process) {
  ranks_.push_back({process});
}

void roster::record(const rank_event& event) {
  member& rank = ranks_.at(event.rank);
  if (event.what == wire::kind::hello) {
    rank.joined = event.number;
    any_joined_ = true;
  } else if (event.what == wire::kind::leave) {
    rank.left = true;
  } else if (event.what == wire::kind::abort) {
    condemn(abort_status(event.number), describe_abort(event.rank, event.number, event.text));
  } else if (event.what == wire::kind::closed) {
    rank.disconnected = true;
    if (!rank.left && vanished_deadline_ == never) {
      vanished_ = event.rank;
      vanished_deadline_ = now() + wrapper_time;
    }
  }
}

void roster::record_exit(pid_t process, int wait_status) {
  const auto rank = std::ranges::find_if(
      ranks_, [&](const member& each) { return each.started == process && !each.exited; });
  if (rank == ranks_.end())
    return;
  rank->exited = true;
  ++exited_;

  const auto number = rank - ranks_.begin();
  const bool killed = WIFSIGNALED(wait_status);
  const int status = killed ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
  const std::string fate =
      killed ? format("rank {} (pid {}) was killed by signal {} ({})", number, process,
                      WTERMSIG(wait_status), ::strsignal(WTERMSIG(wait_status)))
             : format("rank {} (pid {}) exited with status {}", number, process, status);
  if (rank->left) {
    // Nobody waits for it any more, so the others may finish their work.
    if (outcome_.status == 0 && status != 0)
      outcome_ = {status, fate, false};
  } else if (rank->joined != 0 && !killed) {
    condemn(status != 0 ? status : EXIT_FAILURE, fate + " without calling MPI_Finalize");
  } else if (status != 0) {
    condemn(status, fate);
  } else if (!absentee_) {
    absentee_ = number;
  }
}

void roster::condemn(int status, std::string reason) {
  if (!outcome_.fatal)
    outcome_ = {status, std::move(reason), true};
}

void roster::overrule(int status, std::string reason) {
  if (outcome_.status == status)
    outcome_.fatal = false;
  condemn(status, std::move(reason));
}

moment roster::review() {
  if (absentee_ && any_joined_)
    condemn(EXIT_FAILURE,
            format("rank {} exited with status 0 without calling MPI_Init, which other ranks did",
                   *absentee_));
  if (now() >= vanished_deadline_)
    condemn(EXIT_FAILURE, format("rank {} (pid {}) ended without calling MPI_Finalize", vanished_,
                                 ranks_[vanished_].joined));
  return outcome_.fatal ? never : vanished_deadline_;
}

void roster::signal_ranks(int signal) const noexcept {
  for (const member& rank : ranks_)
    if (!rank.exited)
      ::kill(rank.joined != 0 && !rank.disconnected ? rank.joined : rank.started, signal);
}

} // namespace missive
