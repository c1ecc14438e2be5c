#include "tools/mpiexec/process.hpp"

#include "base/error.hpp"
#include "tools/common/program.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstring>

namespace missive {
namespace {

/// Returns only on failure, with `errno` set.
void become(const launch& child, pid_t parent) noexcept {
  for (int file = 0; file < 3; ++file)
    if (::dup2(child.standard_files[file], file) < 0)
      return;
  if (::prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || ::getppid() != parent)
    return;
  if (child.folder != nullptr && ::chdir(child.folder) != 0)
    return;
  if (child.binding != nullptr && !set_affinity(*child.binding))
    return;
  if (child.descriptor_limit != nullptr)
    ::setrlimit(RLIMIT_NOFILE, child.descriptor_limit);
  if (child.own_session)
    ::setsid();
  ::sigprocmask(SIG_SETMASK, &child.signal_mask, nullptr);
  // Unlike execve, this hands a script with no #! line to the shell.
  ::execvpe(child.program, child.arguments, child.environment);
}

} // namespace

pipe_ends open_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0)
    fail_with_errno("make a pipe");
  return {unique_fd(ends[0]), unique_fd(ends[1])};
}

unique_fd open_null_device() {
  unique_fd device(::open("/dev/null", O_RDWR | O_CLOEXEC));
  if (!device)
    fail_with_errno("open /dev/null");
  return device;
}

// `posix_spawn` can set neither a parent-death signal nor affinity, and `fork` copies page tables.
pid_t start_process(const launch& child) {
  const pid_t parent = ::getpid();
  // The child runs in our memory until it execs or exits, so its error arrives here.
  volatile int failure = 0;
  const pid_t process = ::vfork();
  if (process == 0) {
    become(child, parent);
    failure = errno;
    ::_exit(127);
  }
  if (process < 0)
    fail_with_errno("start another process (see `ulimit -u`)");
  if (failure != 0)
    throw launch_error(child.program, failure);
  return process;
}

std::string describe_end(int wait_status) {
  if (WIFSIGNALED(wait_status))
    return format("was killed by signal {} ({})", WTERMSIG(wait_status),
                  ::strsignal(WTERMSIG(wait_status)));
  return format("exited with status {}", WEXITSTATUS(wait_status));
}

} // namespace missive
