#include "runtime/diagnostics/thread_census.hpp"

#include "base/text.hpp"
#include "runtime/communicators/communicator.hpp"
#include "runtime/startup/environment.hpp"
#include "runtime/startup/kernel_files.hpp"

#include <dirent.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

namespace missive::diagnostics {
namespace {

/// The value of a line of a `status` file.
std::string field(const std::string& status, std::string_view name) {
  const std::size_t found = ("\n" + status).find(format("\n{}:\t", name));
  if (found == std::string::npos)
    return {};
  const std::size_t start = found + name.size() + 2;
  return status.substr(start, status.find('\n', start) - start);
}

std::uint64_t number_in(std::string_view text, int base) {
  return std::strtoull(std::string(text).c_str(), nullptr, base);
}

std::vector<pid_t> all_threads() {
  std::vector<pid_t> threads;
  if (DIR* const folder = ::opendir("/proc/self/task")) {
    while (const dirent* const entry = ::readdir(folder))
      if (const auto thread = parse_number<pid_t>(entry->d_name))
        threads.push_back(*thread);
    ::closedir(folder);
  }
  return threads;
}

bool is_in_private_memory(std::uint64_t address) {
  const std::string maps = read_kernel_file("/proc/self/maps");
  return std::ranges::any_of(split(maps, '\n'), [&](std::string_view line) {
    const std::vector<std::string_view> words = split(line, ' ');
    return words.size() > 1 && words[1].ends_with('p') && number_in(line, 16) <= address &&
           address < number_in(line.substr(line.find('-') + 1), 16);
  });
}

/// The system call that a thread sleeps in.
class system_call {
public:
  explicit system_call(const std::string& text) {
    // One that has been woken shows as "running", also before it gets a core.
    if (const std::vector<std::string_view> words = split(text, ' '); words.size() > 4)
      for (std::size_t index = 0; index < words_.size(); ++index)
        words_[index] = number_in(words[index], 0);
  }

  [[nodiscard]] bool reads_input() const noexcept {
    return words_[0] == SYS_read && words_[1] == STDIN_FILENO;
  }

  [[nodiscard]] bool only_threads_can_end() const {
    const auto [number, address, operation, value, time_limit] = words_;
    const int command = static_cast<int>(operation) & FUTEX_CMD_MASK;
    return number == SYS_futex && (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) &&
           time_limit == 0 &&
           ((operation & FUTEX_PRIVATE_FLAG) != 0 || is_in_private_memory(address));
  }

private:
  /// Its number and its first arguments.
  std::array<std::uint64_t, 5> words_{UINT64_MAX};
};

bool has_timer() {
  itimerval alarm{};
  ::getitimer(ITIMER_REAL, &alarm);
  return timerisset(&alarm.it_value) || !read_kernel_file("/proc/self/timers").empty();
}

/// Whether it has a handler for a signal that programs send as news, which may post a semaphore.
bool listens_for_signals(const std::string& status) {
  const std::uint64_t caught = number_in(field(status, "SigCgt"), 16);
  const auto from = [&](int signal) { return caught >> (signal - 1); };
  return from(SIGRTMIN) != 0 ||
         std::ranges::any_of(std::array{SIGUSR1, SIGUSR2, SIGIO, SIGURG, SIGCHLD, SIGHUP},
                             [&](int signal) { return (from(signal) & 1) != 0; });
}

} // namespace

thread_census thread_census::take(std::span<const pid_t> sleepers) {
  thread_census census;
  const std::vector<pid_t> threads = all_threads();
  bool any_is_parked = false;
  for (const pid_t thread : threads) {
    if (thread == ::gettid() || std::ranges::count(sleepers, thread) != 0)
      continue;
    // In this order: if it sleeps now and has not been switched out since the last census, it has
    // slept all that time.
    const system_call call(read_kernel_file(format("/proc/self/task/{}/syscall", thread)));
    const std::string status = read_kernel_file(format("/proc/self/task/{}/status", thread));
    const std::string name = field(status, "Name");
    const std::string state = field(status, "State");
    // The first thread stays a zombie if it ends before the others.
    if (name == "missive-net" || name == "missive-notices" || state.starts_with('Z'))
      continue;
    if (!state.starts_with('S') || call.reads_input()) {
      census.any_is_active = true;
      return census;
    }
    if (call.only_threads_can_end()) {
      any_is_parked = true;
      for (const char* const count : {"voluntary_ctxt_switches", "nonvoluntary_ctxt_switches"})
        census.fingerprint = mix(census.fingerprint + static_cast<std::uint64_t>(thread),
                                 number_in(field(status, count), 10));
    } else if (census.doubt.empty()) {
      census.doubt = format("has another thread ({}) that might yet send", name);
    }
  }

  const std::string status = read_kernel_file("/proc/self/status");
  if (std::ranges::count(threads, ::gettid()) == 0 ||
      number_in(field(status, "Threads"), 10) != threads.size())
    census.doubt = "has threads that /proc doesn't show";
  else if (field(status, "TracerPid") != "0")
    census.doubt = "runs under a debugger";
  else if (has_timer())
    census.doubt = "has set a timer";
  else if (census.doubt.empty() && any_is_parked && listens_for_signals(status))
    census.doubt = "has a signal handler that might wake another thread";
  if (!census.doubt.empty())
    census.fingerprint = 0;
  return census;
}

} // namespace missive::diagnostics
