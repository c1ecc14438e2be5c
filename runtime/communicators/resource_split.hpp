#pragma once

#include "runtime/communicators/communicator.hpp"

#include <optional>

namespace missive {

/// What a rank wants to have in common with the others of its new communicator.
struct resource_wish {
  enum class kind : std::uint8_t {
    /// It joins none.
    nothing,
    memory,
    /// One part of the hardware's `level`.
    part,
    /// One part of the outermost level that divides the communicator.
    any_part,
    /// Membership of `set`.
    process_set,
  };

  kind what = kind::nothing;
  int level = 0;
  group_ref set = nullptr;
};

struct resource_share {
  /// Null for a rank that wished nothing, or isn't confined to one part.
  ref<communicator> team;
  /// The level that `any_part` came to.
  std::optional<int> level;
};

/// Splits `parent` like `split`, with one colour for all that wish the same and share it.
[[nodiscard]] resource_share split_by_resource(communicator& parent, const resource_wish& wish,
                                               int key);

} // namespace missive
