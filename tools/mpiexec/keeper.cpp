#include "tools/mpiexec/keeper.hpp"

#include "base/error.hpp"
#include "tools/mpiexec/descendants.hpp"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace missive {
namespace {

using namespace std::chrono_literals;

/// Ranks often fail together, and the one that prints the cause may not be the first.
constexpr auto last_words_time = 100ms;
/// From SIGTERM to SIGKILL after a failure.
constexpr auto termination_time = 250ms;
/// What the ranks' own handlers get, after a signal from the user.
constexpr auto handler_time = 3s;
/// How long output may still take when the user wants the job over.
constexpr auto flush_time = 1s;
/// A process in an uninterruptible wait, or of another user, may outlast SIGKILL.
constexpr auto kill_time = 5s;

constexpr int timeout_status = 124;

} // namespace

keeper::keeper(const job_options& options, keeper_link link)
    : link_(std::move(link)), timeout_(options.timeout),
      timeout_at_(timeout_ > 0s ? now() + timeout_ : never),
      spawner_(options, link_.inherited_mask), server_(spawner_.plan()),
      relay_(options.tag_output) {}

int keeper::run() {
  try {
    start_ranks();
    watch_ranks();
    if (roster_.outcome().fatal)
      stop_ranks();
  } catch (...) {
    signal_everyone(SIGKILL);
    throw;
  }
  relay_.finish();
  while (!handle_events(patience_ends_ == never ? never : now() + flush_time,
                        relay_.done_descriptor())) {
    if (patience_ends_ != never && now() > patience_ends_ + flush_time) {
      // The relay is stuck in a write, and standard error may be stuck with it.
      if (pollfd writable{STDERR_FILENO, POLLOUT, 0}; ::poll(&writable, 1, 0) > 0)
        log_line(roster_.outcome().reason);
      std::_Exit(roster_.outcome().status);
    }
  }
  return report();
}

void keeper::start_ranks() {
  for (int rank = 0; rank < spawner_.size(); ++rank) {
    roster_.add(spawner_.spawn(rank, server_.id(), relay_));
    has_children_ = true;
  }
  relay_.start();
}

void keeper::watch_ranks() {
  for (moment review_at = never; !roster_.outcome().fatal && !roster_.all_exited();) {
    handle_events(review_at);
    review_at = roster_.review();
  }
}

bool keeper::handle_events(moment deadline, int also) {
  std::array<pollfd, 4> watched{{{server_.descriptor(), POLLIN, 0},
                                 {link_.child_exits.get(), POLLIN, 0},
                                 {link_.notices.get(), POLLIN, 0},
                                 {also, POLLIN, 0}}};
  deadline = std::min({deadline, timeout_at_, server_.has_backlog() ? now() + 1ms : never});
  ::poll(watched.data(), watched.size(), poll_timeout(deadline));
  if (watched[2].revents != 0)
    take_notice();
  if (watched[0].revents != 0 || server_.has_backlog())
    serve_ranks();
  if (watched[1].revents != 0)
    reap();
  if (now() >= timeout_at_) {
    timeout_at_ = never;
    roster_.condemn(timeout_status,
                    format("the job was ended at its time-out of {} s", timeout_.count()));
    patience_ends_ = std::min(patience_ends_, now());
  }
  return watched[3].revents != 0;
}

void keeper::serve_ranks() {
  for (const rank_event& event : server_.serve())
    roster_.record(event);
}

void keeper::reap() {
  signalfd_siginfo signal{};
  TEMP_FAILURE_RETRY(::read(link_.child_exits.get(), &signal, sizeof signal));
  int status = 0;
  pid_t child = 0;
  while ((child = ::waitpid(-1, &status, WNOHANG)) > 0) {
    // What it said before it exited decides what the exit means.
    serve_ranks();
    roster_.record_exit(child, status);
  }
  has_children_ = child == 0;
}

void keeper::take_notice() {
  signal_notice notice{};
  if (TEMP_FAILURE_RETRY(::read(link_.notices.get(), &notice, sizeof notice)) <= 0) {
    link_.notices.reset();
    kill_everyone();
    std::_Exit(128 + SIGKILL);
  }
  if (notice.signal == SIGUSR1 || notice.signal == SIGUSR2) {
    roster_.signal_ranks(notice.signal);
    return;
  }
  // Ctrl-C may have killed a rank before the front could tell us of it.
  roster_.overrule(128 + notice.signal, format("the job was ended by signal {} ({})", notice.signal,
                                               ::strsignal(notice.signal)));
  if (!notice.from_terminal)
    signal_everyone(notice.signal);
  patience_ends_ = std::min(patience_ends_, now() + handler_time);
}

void keeper::signal_everyone(int signal) {
  if (has_children_ && !signal_descendants(signal))
    roster_.signal_ranks(signal);
}

void keeper::await_children(moment deadline) {
  while (has_children_ && now() < deadline)
    handle_events(deadline);
}

void keeper::stop_ranks() {
  await_children(now() + last_words_time);
  if (patience_ends_ != never)
    await_children(patience_ends_);
  signal_everyone(SIGTERM);
  await_children(now() + termination_time);
  kill_everyone();
}

void keeper::kill_everyone() {
  // A process may fork between our look at /proc and the signal, so look until none is left.
  for (const moment give_up = now() + kill_time; has_children_ && now() < give_up;) {
    signal_everyone(SIGKILL);
    await_children(now() + 20ms);
  }
}

int keeper::report() {
  const verdict& outcome = roster_.outcome();
  const int failure = relay_.failure();
  // As in any pipeline, a reader that has seen enough is no news.
  const bool silent = outcome.status == 0 || (failure == EPIPE && outcome.status == 128 + SIGPIPE);
  relay_.join(!silent);
  if (failure != 0 && failure != EPIPE)
    fail(errc::system, "cannot write the ranks' output: {}", std::strerror(failure));
  if (!silent)
    log_line(outcome.reason);
  return outcome.status == 0 && failure == EPIPE ? 128 + SIGPIPE : outcome.status;
}

} // namespace missive
