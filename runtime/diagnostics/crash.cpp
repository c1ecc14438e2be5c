#include "runtime/diagnostics/crash.hpp"

#include "runtime/diagnostics/stacks.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <exception>
#include <new>

// Every sanitizer has it. Their handlers are better, and ThreadSanitizer hides that it has any.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak]] void __sanitizer_print_stack_trace();

namespace missive::diagnostics {
namespace {

constexpr std::array crash_signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
constexpr std::time_t most_seconds = 10;

constinit int own_rank = 0;
constinit std::terminate_handler earlier_terminate = nullptr;
/// The thread that reports, and its signal.
constinit std::atomic<pid_t> reporter = 0;
constinit int first_signal = 0;
/// For a stack overflow in the thread that joined the job. Its pages take no memory until then.
alignas(16) constinit std::array<std::byte, 256 << 10> spare_stack{};

/// One write for each line, which mpiexec keeps whole among those of other ranks.
[[gnu::format(printf, 1, 2)]] void say(const char* pattern, ...) noexcept {
  std::array<char, 1024> line{};
  const int start = std::snprintf(line.data(), line.size(), "missive: rank %d: ", own_rank);
  va_list arguments;
  va_start(arguments, pattern);
  std::vsnprintf(line.data() + start, line.size() - 1 - start, pattern, arguments);
  va_end(arguments);
  const std::size_t length = std::strlen(line.data());
  line[length] = '\n';
  TEMP_FAILURE_RETRY(::write(STDERR_FILENO, line.data(), length + 1));
}

void say_frame(int number, std::uintptr_t address, const source_place& place) {
  const char* name = place.function != nullptr ? place.function : "?";
  // Only C++ names need the heap, which may be what broke.
  const std::string plain = std::strncmp(name, "_Z", 2) == 0 ? demangle(name) : "";
  if (!plain.empty())
    name = plain.c_str();
  if (place.file != nullptr)
    return say("  #%d %.600s at %s:%d", number, name, place.file, place.line);
  const module_offset module = module_offset::of(address);
  say("  #%d %.600s in %s+%#zx", number, name, module.file.data(), module.offset);
}

/// A broken process may hold a lock that the report needs.
void limit_time(int signal) noexcept {
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = signal;
  timer_t timer{};
  const itimerspec once{{}, {most_seconds, 0}};
  if (::timer_create(CLOCK_MONOTONIC, &event, &timer) == 0)
    ::timer_settime(timer, 0, &once, nullptr);
}

void report(int signal, const siginfo_t& cause) {
  limit_time(signal);
  if (cause.si_code > 0 && (signal == SIGSEGV || signal == SIGBUS))
    say("signal %d (%s) at address %p", signal, ::strsignal(signal), cause.si_addr);
  else
    say("signal %d (%s)", signal, ::strsignal(signal));
  const call_stack stack = call_stack::of_this_thread();
  int number = 0;
  for (const std::uintptr_t address : stack.frames().subspan(stack.interrupted))
    for_each_place(address,
                   [&](const source_place& place) { say_frame(number++, address, place); });
}

void on_crash(int signal, siginfo_t* cause, void* /*context*/) {
  struct sigaction current{};
  ::sigaction(signal, nullptr, &current);
  // Otherwise a later handler has had its say, and passes the signal on to the one that it found.
  if (current.sa_sigaction == on_crash) {
    pid_t first = 0;
    if (reporter.compare_exchange_strong(first, ::gettid())) {
      first_signal = signal;
      report(signal, *cause);
    } else if (first != ::gettid() && cause->si_code != SI_TIMER) {
      ::sleep(most_seconds);
    }
    signal = first_signal;
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

/// Where no call can fail, such as on an arrival, a lack of memory ends the process.
[[noreturn]] void on_terminate() noexcept {
  try {
    if (std::current_exception())
      throw;
  } catch (const std::bad_alloc&) {
    say("out of memory. Check the host's free memory, `ulimit -v` and the job's limit");
  } catch (...) { // NOLINT(bugprone-empty-catch): the next handler names it.
  }
  earlier_terminate();
  std::abort();
}

} // namespace

void print_backtrace_on_crash(int rank) noexcept {
  if (&__sanitizer_print_stack_trace != nullptr)
    return;
  own_rank = rank;
  earlier_terminate = std::set_terminate(on_terminate);
  if (stack_t present{}; ::sigaltstack(nullptr, &present) == 0 && present.ss_flags == SS_DISABLE) {
    const stack_t spare{spare_stack.data(), 0, spare_stack.size()};
    ::sigaltstack(&spare, nullptr);
  }
  struct sigaction ours{};
  ours.sa_sigaction = on_crash;
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  for (const int signal : crash_signals)
    if (struct sigaction present{};
        ::sigaction(signal, nullptr, &present) == 0 && present.sa_handler == SIG_DFL)
      ::sigaction(signal, &ours, nullptr);
}

} // namespace missive::diagnostics
