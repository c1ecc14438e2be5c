#include "runtime/files/coverage.hpp"

#include <algorithm>
#include <bit>

namespace missive::files {
namespace {

constexpr std::size_t word_bits = 64;
constexpr std::uint64_t all_bits = ~std::uint64_t{0};

/// The bits of `bit`'s word from it on, and up to it.
std::uint64_t from_bit(std::size_t bit) noexcept {
  return all_bits << (bit % word_bits);
}
std::uint64_t up_to_bit(std::size_t bit) noexcept {
  return all_bits >> (word_bits - 1 - (bit % word_bits));
}

} // namespace

void coverage::reset(std::int64_t window_bytes, unsigned grain_bits) {
  grain_bits_ = grain_bits;
  words_.assign((static_cast<std::size_t>(window_bytes >> grain_bits) / word_bits) + 1, 0);
}

void coverage::add(std::span<const piece> pieces) noexcept {
  for (const piece& next : pieces) {
    const piece grains{next.offset >> grain_bits_, next.length >> grain_bits_, next.count,
                       next.stride >> grain_bits_};
    if (grains.count >= word_bits && grains.stride <= word_bits / 2) {
      fill_closely(grains);
      continue;
    }
    for (std::size_t index = 0, first = grains.offset; index < grains.count;
         ++index, first += grains.stride)
      fill(first, first + grains.length);
  }
}

void coverage::fill(std::size_t first, std::size_t end) noexcept {
  std::uint64_t bits = from_bit(first);
  for (std::size_t word = first / word_bits; word < (end - 1) / word_bits; ++word)
    words_[word] |= std::exchange(bits, all_bits);
  words_[(end - 1) / word_bits] |= bits & up_to_bit(end - 1);
}

/// Marks all of a word's runs at once, by shifting one pattern.
void coverage::fill_closely(const piece& grains) noexcept {
  const std::size_t stride = grains.stride;
  __extension__ unsigned __int128 pattern = up_to_bit(grains.length - 1);
  for (std::size_t period = stride; period < 2 * word_bits; period *= 2)
    pattern |= pattern << period;
  const std::size_t last = grains.offset + ((grains.count - 1) * stride) + grains.length - 1;
  const std::size_t advance = word_bits % stride;
  std::size_t phase = (stride - (grains.offset % word_bits % stride)) % stride;
  std::uint64_t bits = from_bit(grains.offset);
  for (std::size_t word = grains.offset / word_bits; word < last / word_bits; ++word) {
    words_[word] |= std::exchange(bits, all_bits) & static_cast<std::uint64_t>(pattern >> phase);
    phase += advance;
    phase -= phase >= stride ? stride : 0;
  }
  words_[last / word_bits] |= bits & up_to_bit(last) & static_cast<std::uint64_t>(pattern >> phase);
}

std::size_t coverage::find(std::size_t from, bool filled) const noexcept {
  std::uint64_t wanted = from_bit(from);
  for (std::size_t word = from / word_bits; word < words_.size(); ++word, wanted = all_bits)
    if (const std::uint64_t bits = (filled ? words_[word] : ~words_[word]) & wanted; bits != 0)
      return (word * word_bits) + std::countr_zero(bits);
  return words_.size() * word_bits;
}

range coverage::next_run(std::int64_t offset) const noexcept {
  const std::size_t first = find(offset >> grain_bits_, true);
  return {static_cast<std::int64_t>(first << grain_bits_),
          static_cast<std::int64_t>(find(first, false) << grain_bits_)};
}

std::int64_t coverage::count_runs() const noexcept {
  std::int64_t runs = 0;
  std::uint64_t before = 0;
  for (const std::uint64_t word : words_) {
    if (const std::uint64_t starts = word & ~((word << 1U) | before); starts != 0)
      runs += std::popcount(starts);
    before = word >> (word_bits - 1);
  }
  return runs;
}

range coverage::bounds() const noexcept {
  for (std::size_t word = words_.size(); word-- != 0;) {
    if (words_[word] != 0) {
      const std::size_t end = (word * word_bits) + std::bit_width(words_[word]);
      return {static_cast<std::int64_t>(find(0, true) << grain_bits_),
              static_cast<std::int64_t>(end << grain_bits_)};
    }
  }
  return {};
}

} // namespace missive::files
