#pragma once

#include "runtime/recording/hooks.hpp"
#include "runtime/recording/records.hpp"

#include <array>
#include <mutex>

namespace missive {
class job;
class transport;
} // namespace missive

namespace missive::recording {

/// What one thread has recorded, with times in the units of `now`. Only that thread writes it. When
/// the thread ends, the next new one takes it over.
struct ledger {
  std::uint32_t thread = 0;
  bool is_taken = false;
  /// Of the thread's first call or handler since the last report, or 0.
  std::uint64_t first_seen = 0;
  /// Of threads that have ended.
  std::uint64_t lifetime = 0;
  std::uint64_t waiting = 0;
  stopwatch* open_call = nullptr;
  /// By the number of a name.
  std::vector<tally> activities;
  std::vector<traffic> by_peer;
  std::array<traffic, 65> by_size{};
  std::vector<event> events;
  std::map<std::string, std::uint32_t, std::less<>> known_handlers;
};

extern constinit thread_local ledger* own_ledger [[gnu::tls_model("initial-exec")]];

/// In the job, from `connect` on.
extern peer_id own_rank;

/// Sets `own_ledger`.
ledger& take_ledger() noexcept;

/// The same number, never 0, for the same arguments. Past a limit, all handlers get one number.
[[nodiscard]] std::uint32_t number_for(activity_kind kind, std::string_view name) noexcept;

/// Keeps an event for the trace, if that has room.
void keep(ledger& book, event happened) noexcept;

/// From now on, full lists of events leave through `launcher`.
void connect(job& launcher) noexcept;

/// Sends all that there is. No other thread may be in the runtime.
void report_all(const transport& carrier);

} // namespace missive::recording
