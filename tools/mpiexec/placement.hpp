#pragma once

#include "runtime/startup/cores.hpp"

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace missive {

/// A kind of part of the machine, smallest first.
enum class level : std::uint8_t { thread, core, l1, l2, l3, numa, package, machine };

/// What `--map-by` and `--bind-to` asked for.
struct placement {
  /// Ranks are dealt out to the parts of this level in turn, `ranks_per_part` at a time.
  level map_by = level::machine;
  std::optional<int> ranks_per_part;
  /// Each is bound to the next `width` parts of this level there; by default, of `map_by`.
  std::optional<level> bind_to;
  int width = 1;
  /// Whether ranks are dealt out to hosts one at a time, and not by their slots.
  bool by_host = false;
};

/// These add an option's value to `wanted`, and throw if they don't understand it.
void parse_map_by(std::string_view text, placement& wanted);
void parse_bind_to(std::string_view text, placement& wanted);

/// How many ranks a `ppr` mapping asks for on a host like this one; 0 for any other.
[[nodiscard]] int implied_ranks(const placement& wanted, const cpu_mask& allowed);

/// Each rank's CPUs out of `allowed`; empty if `wanted` binds nothing.
[[nodiscard]] std::vector<cpu_mask> place_ranks(const placement& wanted, int ranks,
                                                const cpu_mask& allowed);

} // namespace missive
