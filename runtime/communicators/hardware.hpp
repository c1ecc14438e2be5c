#pragma once

#include <array>
#include <optional>
#include <string_view>

// The parts of this host, as hwloc sees them. Each call throws `errc::system` if it is missing.

namespace missive::hardware {

/// hwloc's names, from the outside in. A level is an index into these.
inline constexpr std::array<std::string_view, 9> level_names{
    "Machine", "Package", "Die", "NUMANode", "L3Cache", "L2Cache", "L1Cache", "Core", "PU"};

/// The thread may run in several parts of this level.
inline constexpr int spread = -1;
/// The host has no part of this level.
inline constexpr int absent = -2;

/// For each level, the number of the one part that the thread is confined to, or one of the above.
using position = std::array<int, level_names.size()>;

[[nodiscard]] position position_of_thread();

/// Takes whatever hwloc calls a level, in any case.
[[nodiscard]] std::optional<int> level_named(std::string_view name);

} // namespace missive::hardware
