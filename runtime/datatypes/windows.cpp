#include "runtime/datatypes/windows.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace missive {
namespace {

using step = plan::step;
using enum plan::step_kind;

constexpr std::size_t window_bytes = 64;
/// A cycle spans about this much memory, so that starting the next one costs little.
constexpr std::size_t cycle_span = 1024;
/// Limits on an item or a member that keep the table in proportion to the datatype's description.
constexpr std::size_t most_runs_an_item = 32;
constexpr std::size_t most_bytes_an_item = 256;

constexpr std::size_t prefetch_bytes = 1024;

// Costs, in moves of one register.
constexpr std::size_t window_cost = 4;
constexpr std::size_t row_cost = 2;
constexpr std::size_t call_cost = 8;

constexpr std::uint64_t low_bits(std::size_t count) {
  return ~std::uint64_t{0} >> (window_bytes - count);
}

/// Covers runs with windows. Runs share one while they ascend.
class window_cutter {
public:
  explicit window_cutter(std::vector<plan::window>& windows) : windows_(windows) {}

  [[gnu::always_inline]] void operator()(distance place, std::size_t bytes) {
    while (bytes != 0) {
      if (place - open_ >= window_bytes || place - open_ < used_)
        open(place);
      const std::size_t shift = place - open_;
      const std::size_t length = std::min(bytes, window_bytes - shift);
      mask_ |= low_bits(length) << shift;
      used_ = shift + length;
      packed_ += length;
      place += length;
      bytes -= length;
    }
  }

  /// Call it after the last run.
  void close() {
    if (mask_ == 0)
      return;
    const auto narrow = static_cast<std::int32_t>(open_);
    fits_ = fits_ && static_cast<distance>(narrow) == open_ && start_ <= UINT32_MAX;
    windows_.emplace_back() = {std::exchange(mask_, 0), narrow, static_cast<std::uint32_t>(start_)};
  }

  /// Whether every place and start fits in its field.
  [[nodiscard]] bool fits() const { return fits_; }

private:
  void open(distance place) {
    close();
    open_ = place;
    start_ = packed_;
  }

  std::vector<plan::window>& windows_;
  std::uint64_t mask_ = 0;
  distance open_ = 0;
  std::size_t used_ = window_bytes;
  std::size_t start_ = 0;
  std::size_t packed_ = 0;
  bool fits_ = true;
};

/// What a step costs without windows of its own, given the costs of the steps before it.
std::size_t plain_cost(const plan& source, const step& whole, std::span<const std::size_t> costs) {
  if (whole.kind == run)
    return whole.bytes / window_bytes + (std::has_single_bit(whole.bytes) ? 1 : 2);
  if (whole.kind != sequence)
    return row_cost + whole.count * costs[whole.item];
  std::size_t cost = call_cost + whole.bytes / window_bytes;
  for (const plan::member& next : std::span(source.members).subspan(whole.first, whole.count))
    cost += call_cost + (next.item == plan::no_step ? 0 : costs[next.item]);
  return cost;
}

/// The part of a step that one cycle would cover.
step period_of(const step& whole) {
  step period = whole;
  if (whole.kind == strided) {
    const distance gap = std::max<distance>(std::min(whole.stride, -whole.stride), 16);
    period.count = std::clamp<std::size_t>(cycle_span / gap, 1, whole.count);
    period.bytes = whole.bytes / whole.count * period.count;
    period.runs = whole.runs / whole.count * period.count;
  }
  return period;
}

/// Masked accesses don't train the processor's own prefetcher, so guess what is needed soon.
distance lookahead_of(const step& period, std::span<const plan::window> windows) {
  if (period.kind == strided)
    return (prefetch_bytes / window_bytes / windows.size() + 1) * period.count * period.stride;
  const bool is_close = std::cmp_less(std::int64_t{windows.back().place} - windows.front().place,
                                      4 * window_bytes * windows.size());
  return is_close && std::ranges::is_sorted(windows, {}, &plan::window::place) ? prefetch_bytes : 0;
}

plan::window_cycle cut_cycle(plan& target, const step& period, std::size_t cost_to_beat) {
  if (period.runs / period.count > most_runs_an_item ||
      period.bytes / period.count > most_bytes_an_item)
    return {};
  const std::size_t first = target.windows.size();
  window_cutter cutter(target.windows);
  target.for_each_run(period, 0, cutter);
  cutter.close();
  const std::size_t count = target.windows.size() - first;
  if (cutter.fits() && count * window_cost + row_cost < cost_to_beat)
    return {first, count, period.bytes, period.count * period.stride,
            lookahead_of(period, std::span(target.windows).subspan(first))};
  target.windows.resize(first);
  return {};
}

} // namespace

void add_windows(plan& target) {
  std::vector<std::size_t> costs;
  costs.reserve(target.steps.size());
  for (step& next : target.steps) {
    std::size_t cost = plain_cost(target, next, costs);
    if (next.kind != run) {
      const step period = period_of(next);
      next.cycle = cut_cycle(target, period, plain_cost(target, period, costs));
      if (next.cycle.count != 0)
        cost = 2 * call_cost + next.bytes / period.bytes * next.cycle.count * window_cost;
    }
    costs.push_back(cost);
  }
  target.windows.shrink_to_fit();
}

#if defined(__x86_64__)

namespace {

/// With `HasRoom`, 64 bytes of the stream are there to read or to write over.
template <direction Way, bool HasRoom>
[[MISSIVE_AVX512, gnu::always_inline]] inline std::size_t
move_window(address memory, std::uint64_t mask, std::byte* stream) {
  const std::size_t bytes = _mm_popcnt_u64(mask);
  const std::uint64_t packed = HasRoom ? ~std::uint64_t{0} : _bzhi_u64(~std::uint64_t{0}, bytes);
  // On AMD's processors, compress and expand are slow if they access memory or zero the rest.
  if constexpr (Way == direction::pack) {
    const __m512i spread = _mm512_maskz_loadu_epi8(mask, pointer_to(memory));
    _mm512_mask_storeu_epi8(stream, packed, _mm512_mask_compress_epi8(spread, mask, spread));
  } else {
    const __m512i dense = _mm512_maskz_loadu_epi8(packed, stream);
    _mm512_mask_storeu_epi8(pointer_to(memory), mask, _mm512_mask_expand_epi8(dense, mask, dense));
  }
  return bytes;
}

/// Moves up to `bytes` of a window's bytes, after skipping some.
template <direction Way>
[[MISSIVE_AVX512, gnu::always_inline]] inline std::size_t
move_part(address memory, const plan::window& next, std::size_t skipped, std::byte* stream,
          std::size_t bytes) {
  const std::uint64_t wanted = low_bits(std::min(bytes, window_bytes)) << skipped;
  return move_window<Way, false>(memory + next.place, _pdep_u64(wanted, next.mask), stream);
}

template <direction Way>
[[MISSIVE_AVX512]] void move_cycles(const plan::window* first, const plan::window_cycle cycle,
                                    address memory, std::size_t offset, std::byte* stream,
                                    std::size_t bytes) {
  const plan::window* const last = first + cycle.count;
  const std::byte* const end = stream + bytes;
  const plan::window* next = first;
  if (offset != 0) {
    memory += offset / cycle.bytes * cycle.stride;
    offset %= cycle.bytes;
    next = std::ranges::upper_bound(first, last, offset, {}, &plan::window::start) - 1;
    stream += move_part<Way>(memory, *next, offset - next->start, stream, bytes);
    ++next;
  }
  while (stream != end) {
    if (next == last) {
      next = first;
      memory += cycle.stride;
    }
    const auto left = static_cast<std::size_t>(end - stream);
    if (left < window_bytes)
      stream += move_part<Way>(memory, *next++, 0, stream, left);
    const plan::window* const stop = next + std::min<std::size_t>(last - next, left / window_bytes);
    for (; next != stop; ++next) {
      const address place = memory + next->place;
      __builtin_prefetch(pointer_to(place + cycle.lookahead));
      stream += move_window<Way, true>(place, next->mask, stream);
    }
  }
}

} // namespace

void move_windows(direction way, const plan& source, const plan::window_cycle& cycle,
                  address memory, std::size_t offset, std::byte* stream,
                  std::size_t bytes) noexcept {
  const auto mover =
      way == direction::pack ? move_cycles<direction::pack> : move_cycles<direction::unpack>;
  mover(&source.windows[cycle.first], cycle, memory, offset, stream, bytes);
}

#endif

} // namespace missive
