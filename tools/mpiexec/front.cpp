#include "tools/mpiexec/front.hpp"

#include "base/error.hpp"
#include "tools/mpiexec/process.hpp"

#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <cstdlib>

namespace missive {
namespace {

sigset_t just(int signal) {
  sigset_t set;
  ::sigemptyset(&set);
  ::sigaddset(&set, signal);
  return set;
}

/// SIGCHLD, and the signals to pass on. One that we were told to ignore, as by nohup, stays
/// ignored.
sigset_t awaited_signals() {
  sigset_t set = just(SIGCHLD);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}) {
    struct sigaction action{};
    if (::sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
      ::sigaddset(&set, signal);
  }
  return set;
}

[[noreturn]] void stand_in_front(pid_t keeper, int notices, const sigset_t& awaited) {
  bool interrupted = false;
  int status = 0;
  while (::waitpid(keeper, &status, WNOHANG) == 0) {
    siginfo_t received{};
    const int signal = ::sigwaitinfo(&awaited, &received);
    if (signal < 0 || signal == SIGCHLD)
      continue;
    interrupted = interrupted || signal == SIGINT;
    // A hang-up may reach the leader of the session alone.
    const signal_notice notice{signal, received.si_code == SI_KERNEL && signal != SIGHUP};
    TEMP_FAILURE_RETRY(::write(notices, &notice, sizeof notice));
  }
  if (WIFSIGNALED(status)) {
    log_line(format("the process that kept the job was killed by signal {}", WTERMSIG(status)));
    std::_Exit(128 + WTERMSIG(status));
  }
  // A shell stops its script or loop only if the command itself died of the interrupt.
  if (interrupted && WEXITSTATUS(status) == 128 + SIGINT) {
    const sigset_t interrupt = just(SIGINT);
    ::sigprocmask(SIG_UNBLOCK, &interrupt, nullptr);
    ::raise(SIGINT);
  }
  std::_Exit(WEXITSTATUS(status));
}

} // namespace

keeper_link become_keeper() {
  keeper_link link{};
  // If SIGCHLD stayed ignored, the kernel would discard exit statuses.
  std::signal(SIGCHLD, SIG_DFL);
  const sigset_t awaited = awaited_signals();
  sigset_t blocked = awaited;
  ::sigaddset(&blocked, SIGPIPE);
  ::sigprocmask(SIG_BLOCK, &blocked, &link.inherited_mask);

  pipe_ends notices = open_pipe();
  link.notices = std::move(notices.reader);
  const pid_t keeper = ::fork();
  if (keeper < 0)
    fail_with_errno("start another process (see `ulimit -u`)");
  if (keeper > 0)
    stand_in_front(keeper, notices.writer.get(), awaited);

  // Under its own name, it is spared when someone kills every mpiexec by name.
  ::prctl(PR_SET_NAME, "missive-keeper");
  const sigset_t child_exit = just(SIGCHLD);
  link.child_exits.reset(::signalfd(-1, &child_exit, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!link.child_exits || ::prctl(PR_SET_CHILD_SUBREAPER, 1) != 0)
    fail_with_errno("watch over the job's processes");
  return link;
}

} // namespace missive
