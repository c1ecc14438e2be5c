#pragma once

#include "actors/support.hpp"
#include "runtime/communicators/communicator.hpp"

#include <exception>
#include <string>

namespace missive::actors {

class engine;

/// Finds out that the whole job has nothing to do, by Mattern's method of four counters. Waves sum
/// the work that all ranks have created and finished. If as much had finished by one wave as had
/// been created by the next, there was none between the two, and so there can be none later.
///
/// All ranks make the same calls in one order. `purpose` names the user's call, and an error says
/// so if the ranks' differ.
class quiescence {
public:
  explicit quiescence(engine& home);

  void wait(const std::string& purpose);
  /// For destructors. Halts the engine instead if an exception that was thrown since
  /// `exceptions_before` were counted is passing, and returns whether it waited.
  bool wait_or_halt(const std::string& purpose, int exceptions_before) noexcept;
  bool wait_or_halt(const std::string& purpose) noexcept {
    return wait_or_halt(purpose, exceptions_at_start_);
  }

  /// Only waits for all ranks to call it.
  void meet(const std::string& purpose);

  /// Whether a thread is in one of these calls. Any thread may ask.
  [[nodiscard]] bool is_awaited() const noexcept { return is_awaited_.load(); }

private:
  class visit;

  /// The sums of the living ranks.
  struct census {
    work_count work;
    std::uint64_t deaths = 0;
    /// Some rank has yet to deal with one of those, so the counts don't fit together.
    bool is_premature = false;
  };

  [[nodiscard]] census wave(const std::string& purpose);

  engine& engine_;
  ref<communicator> waves_;
  datatype_ref word_;
  std::atomic<bool> is_awaited_{false};
  int exceptions_at_start_ = std::uncaught_exceptions();
};

} // namespace missive::actors
