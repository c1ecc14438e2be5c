#pragma once

#include "runtime/collectives/exchange.hpp"
#include "runtime/collectives/task.hpp"
#include "runtime/files/direct.hpp"

#include <cstdint>
#include <span>

// The file is cut into windows, which are dealt in turn to a few ranks, the aggregators. Each
// collects all ranks' pieces of a window and writes them at once, or reads it and hands them out.

namespace missive::files {

enum class merging_wish : std::uint8_t { automatic, always, never };

/// What a program may ask for. A size of zero leaves the choice open.
struct merging_hints {
  merging_wish reads = merging_wish::automatic;
  merging_wish writes = merging_wish::automatic;
  std::int64_t window_bytes = 0;
  std::int64_t aggregators = 0;
};

struct window_layout {
  std::int64_t window_bytes;
  int aggregators;
};

[[nodiscard]] window_layout lay_out_windows(const merging_hints& hints, int ranks) noexcept;

/// All ranks pass the same `layout`, `spans` and `tag`.
struct merged_access {
  storage& disk;
  const view& seen;
  way direction;
  /// Ordered, and in a read not beyond the end of the file.
  portion part;
  window_layout layout;
  /// For each rank, offsets outside which it has nothing.
  std::span<const range> spans;
  /// This and the next are for its messages, and no other access may use them meanwhile.
  int tag;
  /// Afterwards: the `errno` of a failure of any aggregator, or 0.
  int failure = 0;
};

collectives::task merge(collectives::exchange& self, merged_access& call);

} // namespace missive::files
