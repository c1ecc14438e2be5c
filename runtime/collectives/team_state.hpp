#pragma once

#include <cstdint>
#include <memory>

namespace missive::collectives {

class host_layout;
class shared_slots;

/// What a communicator remembers between collectives. Only the thread that is making a call uses
/// it, and all members make the same calls, so it is the same on all of them.
struct team_state {
  [[nodiscard]] int next_tag() noexcept { return static_cast<int>(calls++ % tags_of_a_kind); }

  /// A persistent operation may outlive any number of calls, so it has a tag that they never use.
  [[nodiscard]] int next_persistent_tag() noexcept {
    return static_cast<int>(tags_of_a_kind + (persistent_calls++ % tags_of_a_kind));
  }

  static constexpr std::uint32_t tags_of_a_kind = 1U << 30;

  std::uint32_t calls = 0;
  std::uint32_t persistent_calls = 0;
  /// The turns that calls would have taken on `slots` before there were any.
  std::uint64_t forgone_turns = 0;
  std::unique_ptr<shared_slots> slots;
  /// Worked out at the first call that sends messages; see `host_layout::of`.
  std::unique_ptr<const host_layout> hosts;
  bool knows_hosts = false;
};

} // namespace missive::collectives
