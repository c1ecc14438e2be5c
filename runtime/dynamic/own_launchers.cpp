#include "runtime/dynamic/own_launchers.hpp"

#include "base/error.hpp"
#include "runtime/dynamic/embassy.hpp"
#include "runtime/startup/spawn_request.hpp"
#include "runtime/startup/wire.hpp"

#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <mutex>

namespace missive {
namespace {

class launchers {
public:
  launchers() {
    ::on_exit([](int status, void* self) { static_cast<launchers*>(self)->finish(status); }, this);
  }

  void add(pid_t process, unique_fd tether) {
    const std::scoped_lock lock(mutex_);
    reap(WNOHANG);
    running_.push_back({process, std::move(tether)});
  }

private:
  struct launcher {
    pid_t process;
    /// The launcher is killed when this closes.
    unique_fd tether;
  };

  void reap(int flags) {
    std::erase_if(running_, [&](const launcher& each) {
      int status = 0;
      const pid_t ended = TEMP_FAILURE_RETRY(::waitpid(each.process, &status, flags));
      if (failure_ == 0)
        failure_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
      return ended != 0;
    });
  }

  void finish(int status) {
    // A failed job takes its children with it, and a forked copy has none.
    const embassy* const abroad = embassy::find();
    if (status != 0 || (abroad != nullptr && !abroad->has_taken_leave()) || ::getpid() != owner_)
      return;
    std::fflush(stdout);
    const std::scoped_lock lock(mutex_);
    reap(0);
    if (failure_ != 0) {
      std::fflush(nullptr);
      std::_Exit(failure_);
    }
  }

  pid_t owner_ = ::getpid();
  std::mutex mutex_;
  std::vector<launcher> running_;
  int failure_ = 0;
};

std::string mpiexec_path() {
  const auto library = std::filesystem::weakly_canonical(wire::build::own().path);
  return library.parent_path().parent_path() / "bin/mpiexec";
}

} // namespace

void start_own_launcher(int requests) {
  auto [ours, theirs] = wire::open_pair(SOCK_SEQPACKET);
  std::string program = mpiexec_path();
  std::string flag(spawn_flag);
  const std::array<char*, 3> arguments{program.data(), flag.data(), nullptr};

  posix_spawn_file_actions_t files;
  ::posix_spawn_file_actions_init(&files);
  ::posix_spawn_file_actions_adddup2(&files, theirs.get(), STDIN_FILENO);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t none;
  ::sigemptyset(&none);
  ::posix_spawnattr_setsigmask(&attributes, &none);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t process = 0;
  const int problem =
      ::posix_spawn(&process, program.c_str(), &files, &attributes, arguments.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&files);
  if (problem != 0) {
    errno = problem;
    fail_with_errno(format("run {}", program));
  }
  wire::send(ours.get(), wire::kind::spawn, 0, {}, requests);
  static launchers& all = *new launchers;
  all.add(process, std::move(ours));
}

} // namespace missive
