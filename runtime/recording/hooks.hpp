#pragma once

#include "runtime/mailbox/envelope.hpp"
#include "transports/address.hpp"

#include <atomic>
#include <cstddef>
#include <string_view>

// Where the runtime and its interfaces tell what they do, for mpiexec's --profile and --trace.
// Callers ask `is_on` first, which is all that it costs other jobs. Any thread may call anything.

namespace missive::recording {

/// Set before `main`. See records.hpp.
extern std::uint8_t wanted;
extern constinit thread_local bool is_in_call [[gnu::tls_model("initial-exec")]];

[[nodiscard]] inline bool is_on() noexcept {
  return __builtin_expect(wanted != 0, 0);
}

/// Calls that a callback makes count as part of the outer one.
[[nodiscard]] inline bool takes_call() noexcept {
  return is_on() && !is_in_call;
}

/// In units that only this folder knows.
[[nodiscard]] std::uint64_t now() noexcept;

struct ledger;

/// A function that programs call.
struct call_site {
  const char* name;
  std::atomic<std::uint32_t> number{0};
};

/// Times a call, or an actor's handlers, while it lives.
class stopwatch {
public:
  explicit stopwatch(call_site& site) noexcept;
  explicit stopwatch(std::string_view actor_name) noexcept;
  stopwatch(const stopwatch&) = delete;
  stopwatch& operator=(const stopwatch&) = delete;
  ~stopwatch();

  /// Books what has passed. The rest goes unrecorded.
  void stop() noexcept;

private:
  ledger& book_;
  std::uint32_t number_;
  bool is_call_;
  std::uint64_t waited_before_;
  std::uint64_t start_;
};

/// Counts the time from `since` to now as waiting, unless `since` is 0. Returns now.
std::uint64_t note_waiting(std::uint64_t since) noexcept;

/// `now`, if a trace needs it. A message may arrive before its sender is back to tell of it.
[[nodiscard]] std::uint64_t trace_time() noexcept;
void note_send(std::uint64_t when, peer_id to, const envelope& label, std::size_t bytes) noexcept;
void note_match(const envelope& label, std::size_t bytes) noexcept;
/// Work on a GPU, in which `bytes` were copied, has been seen to end.
void note_gpu_work(std::uint64_t since, std::size_t bytes) noexcept;

} // namespace missive::recording
