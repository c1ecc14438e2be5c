#pragma once

#include "runtime/datatypes/instruction_set.hpp"

#include <cstddef>
#include <cstdint>
#include <vector>

namespace missive {

class datatype;

/// A place in memory relative to another. It wraps, so a negative distance is a large number.
using distance = std::uint64_t;

/// A datatype, compiled: flat tables of plain data that refer to each other by index, and that say
/// where any byte of the packed stream lies without a walk over the bytes before it.
struct plan {
  enum class step_kind : std::uint8_t {
    /// `bytes` adjacent bytes.
    run,
    /// `count` times the step `item`, `stride` apart.
    strided,
    /// `count` times the step `item`, at `offsets[first]` and following.
    listed,
    /// `count` different things: `members[first]` and following.
    sequence,
  };

  /// A second description of a step with short runs, for processors that can gather any bytes of
  /// a cache line at once: `windows[first]` and following, repeated every `stride`.
  struct window_cycle {
    std::size_t first = 0;
    std::size_t count = 0;
    std::size_t bytes = 0;
    distance stride = 0;
    /// How far from a window to prefetch.
    distance lookahead = 0;
  };

  struct step {
    step_kind kind = step_kind::run;
    std::size_t bytes = 0;
    /// How many runs it comes to.
    std::size_t runs = 1;
    std::size_t count = 0;
    distance stride = 0;
    std::size_t item = 0;
    std::size_t first = 0;
    /// Optional: the fields above are complete without it.
    window_cycle cycle = {};
  };

  /// An array of items with this few runs moves a run at a time, across many items.
  static constexpr std::size_t few_runs = 8;
  /// The `item` of a member that is one run.
  static constexpr std::size_t no_step = SIZE_MAX;

  struct member {
    distance place;
    /// Where it ends in the sequence's packed bytes.
    std::size_t end;
    std::size_t item;
  };

  /// The bytes that `mask` picks from the 64 at `place`.
  struct window {
    std::uint64_t mask;
    std::int32_t place;
    /// Where it starts in the cycle's packed bytes.
    std::uint32_t start;
  };

  /// A step comes after those that it refers to. The last is the unbounded array of the datatype.
  std::vector<step> steps;
  std::vector<std::uint32_t> offsets;
  std::vector<member> members;
  std::vector<window> windows;
  /// Where the last step lies, relative to the array's base.
  distance origin = 0;
  std::size_t mean_run = SIZE_MAX;
  instruction_set instructions = instruction_set::baseline;

  void pack(const std::byte* base, std::size_t offset, std::byte* out,
            std::size_t bytes) const noexcept;
  void unpack(std::byte* base, std::size_t offset, const std::byte* in,
              std::size_t bytes) const noexcept;

  /// Where item `index` of a strided or listed step lies, relative to the step.
  [[nodiscard]] distance place_of(const step& parent, std::size_t index) const noexcept {
    return parent.kind == step_kind::strided ? index * parent.stride
                                             : offsets[parent.first + index];
  }

  /// Calls `visit(place, bytes)` for each run of `walked` at `place`, in the stream's order.
  template <class Visitor>
  void for_each_run(const step& walked, distance place, Visitor& visit) const {
    if (walked.kind == step_kind::run) {
      visit(place, walked.bytes);
    } else if (walked.kind == step_kind::sequence) {
      std::size_t start = 0;
      for (std::size_t index = 0; index < walked.count; ++index) {
        const member& next = members[walked.first + index];
        if (next.item == no_step)
          visit(place + next.place, next.end - start);
        else
          for_each_run(steps[next.item], place + next.place, visit);
        start = next.end;
      }
    } else {
      const step& item = steps[walked.item];
      for (std::size_t index = 0; index < walked.count; ++index)
        if (item.kind == step_kind::run)
          visit(place + place_of(walked, index), item.bytes);
        else
          for_each_run(item, place + place_of(walked, index), visit);
    }
  }
};

/// Takes time and memory in proportion to the lists that the constructors were given.
[[nodiscard]] plan compile_plan(const datatype& type, instruction_set instructions);

} // namespace missive
