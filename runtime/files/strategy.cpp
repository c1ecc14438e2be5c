#include "runtime/files/strategy.hpp"

#include <algorithm>

namespace missive::files {
namespace {

/// From this length on, a run is worth a system call of its own.
constexpr double long_local_run = 64 << 10;
constexpr double long_remote_run = 1 << 20;
/// Pieces that fill less of the file than this stay apart when they are merged.
constexpr double least_density = 1.0 / 64;
/// On one host, reading the others' bytes too beats trading them, up to this many times over.
constexpr double most_local_rereads = 2.5;
/// Windows are counted past the last byte, which must not overflow.
constexpr std::int64_t highest_offset = std::int64_t{1} << 62;

} // namespace

bool is_worth_merging(std::span<const intent> ranks, way direction) noexcept {
  range all{INT64_MAX, 0};
  double bytes = 0;
  double runs = 0;
  double spanned = 0;
  bool is_local = true;
  for (const intent& rank : ranks) {
    if (!rank.is_ordered)
      return false;
    if (rank.bytes == 0)
      continue;
    all = {std::min(all.first, rank.offsets.first), std::max(all.end, rank.offsets.end)};
    bytes += static_cast<double>(rank.bytes);
    runs += static_cast<double>(rank.runs);
    spanned += static_cast<double>(rank.offsets.size());
    is_local &= rank.is_local;
  }
  const auto span = static_cast<double>(all.size());
  const auto window = static_cast<double>(ranks[0].layout.window_bytes);
  if (bytes == 0 || all.end > highest_offset || (span > window && bytes < least_density * span))
    return false;
  if (ranks[0].wish != merging_wish::automatic)
    return ranks[0].wish == merging_wish::always;
  if (!is_local)
    return bytes < long_remote_run * runs;
  const double interleaving = spanned / span;
  if (direction == way::read && interleaving <= most_local_rereads)
    return false;
  return interleaving > 1.25 && bytes < long_local_run * runs &&
         runs > 2 * static_cast<double>(ranks.size());
}

} // namespace missive::files
