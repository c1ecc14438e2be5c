#pragma once

#include "base/fence.hpp"
#include "runtime/collectives/exchange.hpp"
#include "runtime/collectives/shapes.hpp"
#include "runtime/collectives/task.hpp"
#include "transports/shared_heap.hpp"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace missive::collectives {

/// Barriers and small allreduces through memory that all members map. Each rank writes its operand
/// and the number of the turn into its own slot, and then reads everyone's. That is one cache miss
/// deep, and where ranks share cores each has to run only once.
///
/// Turns alternate between two rows of slots. A rank can be only one turn ahead of another, so
/// nobody still reads the row that it writes. A rank's own calls take their turns one at a time.
class shared_slots {
public:
  /// Setting up takes tens of microseconds, which a short-lived communicator shouldn't pay.
  static constexpr std::uint64_t calls_before_setup = 32;
  /// Each takes one of the mappings that the kernel allows a process.
  static constexpr int most_in_a_process = 1024;

  /// The slots that a call with an operand of `bytes` must `run` on, or null if it uses messages.
  [[nodiscard]] static shared_slots* for_call(exchange& self, std::size_t bytes);

  explicit shared_slots(communicator& team);
  shared_slots(const shared_slots&) = delete;
  shared_slots& operator=(const shared_slots&) = delete;
  ~shared_slots();

  /// An allreduce that has a kernel, or a barrier if `call` is null. The first one sets the slots
  /// up. If any rank fails to, all use messages from then on.
  task run(exchange& self, const allreduce* call);

  /// A blocking `run` with no coroutine around it, which works whenever no earlier call is pending.
  /// Returns false if it did nothing.
  [[nodiscard]] bool try_barrier();
  [[nodiscard]] bool try_allreduce(const allreduce& call);

  [[nodiscard]] bool is_mapped() const noexcept { return block_.data() != nullptr; }

private:
  class turn;
  class predecessors;
  struct header;
  using word = std::atomic<std::uint64_t>;

  [[nodiscard]] static std::size_t slot_bytes(int size) noexcept;
  [[nodiscard]] header& shared_header() const noexcept;
  [[nodiscard]] bool is_idle() const noexcept;
  task set_up(exchange& self);
  void wake_watchers(const turn& current) const noexcept;

  communicator& team_;
  int rank_;
  int size_;
  /// How often a blocking call looks at the slots before it turns to the progress loop.
  int spins_;
  std::size_t stride_;
  mapping block_;
  /// A bit for each rank that may be asleep.
  std::span<word> watchers_;
  std::byte* rows_ = nullptr;
  /// Turns that calls have taken, and that have ended, on this rank.
  std::uint64_t taken_ = 0;
  word ended_ = 0;
  std::vector<std::byte> partial_results_;
};

} // namespace missive::collectives
