#include "tools/mpiexec/roster.hpp"

#include "base/text.hpp"
#include "runtime/startup/job_client.hpp"
#include "tools/mpiexec/process.hpp"

#include <sys/wait.h>

#include <csignal>
#include <cstdlib>

namespace missive {
namespace {

/// How long a wrapper gets to pass on the status of a rank that died inside it.
constexpr std::chrono::milliseconds wrapper_time{300};

} // namespace

void roster::add(int rank, pid_t process) {
  ranks_[rank].started = process;
}

void roster::record(const rank_event& event) {
  member& rank = ranks_.at(event.rank);
  if (event.what == wire::kind::hello) {
    rank.joined = event.number;
    state_.any_joined = true;
  } else if (event.what == wire::kind::leave) {
    rank.left = event.number == 0;
  } else if (event.what == wire::kind::abort) {
    state_.condemn(cause::abort, abort_status(event.number),
                   describe_abort(event.rank, event.number, event.text));
  } else if (event.what == wire::kind::closed) {
    rank.disconnected = true;
    if (!rank.left)
      vanished_.emplace_back(event.rank, now() + wrapper_time);
  }
}

void roster::record_exit(pid_t process, int wait_status) {
  const auto found = std::ranges::find_if(ranks_, [&](const auto& entry) {
    return entry.second.started == process && !entry.second.exited;
  });
  if (found == ranks_.end())
    return;
  auto& [number, rank] = *found;
  rank.exited = true;
  ++exited_;

  const bool killed = WIFSIGNALED(wait_status);
  const cause kind = killed ? cause::signal : cause::exit;
  const int status = killed ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
  const std::string fate =
      format("rank {} (pid {}) {}", number, process, describe_end(wait_status));
  if (rank.left) {
    // Nobody waits for it any more, so the others may finish their work.
    if (state_.outcome.status == 0 && status != 0)
      state_.outcome = {status, fate, false, kind};
  } else if (rank.joined != 0 && !killed) {
    blame(number, kind, status != 0 ? status : EXIT_FAILURE,
          fate + " without calling MPI_Finalize");
  } else if (status != 0) {
    blame(number, kind, status, fate);
  } else if (!state_.absentee) {
    state_.absentee = number;
  }
}

void roster::blame(int rank, cause kind, int status, std::string reason) {
  if (job_outlives_ranks_) {
    // The others are about to take it for dead, so it must be: perhaps only its wrapper is.
    const member& dying = ranks_.at(rank);
    if (dying.joined == dying.started ? !dying.exited : dying.joined != 0 && !dying.disconnected)
      ::kill(dying.joined, SIGKILL);
    deaths_.push_back(
        {notice::kind::death, rank, static_cast<std::uint64_t>(status), {}, {}, std::move(reason)});
    return;
  }
  // A peer on another host may notice a rank's death, and have the job stopped, before we do.
  if (is_inquiring_ && state_.outcome.kind == cause::told_to_stop)
    state_.outcome = {};
  state_.condemn(kind, status, std::move(reason));
}

moment roster::review() {
  for (; !vanished_.empty() && now() >= vanished_.front().second; vanished_.pop_front()) {
    const int rank = vanished_.front().first;
    if (!state_.outcome.fatal)
      blame(
          rank, cause::exit, EXIT_FAILURE,
          format("rank {} (pid {}) ended without calling MPI_Finalize", rank, ranks_[rank].joined));
  }
  return state_.outcome.fatal || vanished_.empty() ? never : vanished_.front().second;
}

void roster::signal_ranks(int signal) const noexcept {
  for (const auto& [number, rank] : ranks_)
    if (!rank.exited)
      ::kill(rank.joined != 0 && !rank.disconnected ? rank.joined : rank.started, signal);
}

} // namespace missive
