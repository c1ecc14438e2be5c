#include "transports/net/siphash.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace missive::net {
namespace {

/// Up to the first 8 of `bytes`, little-endian.
std::uint64_t word_of(std::span<const std::byte> bytes) noexcept {
  std::uint64_t word = 0;
  for (std::size_t index = 0; index < std::min<std::size_t>(bytes.size(), 8); ++index)
    word |= std::to_integer<std::uint64_t>(bytes[index]) << (8 * index);
  return word;
}

struct sip_state {
  void mix(int rounds) noexcept {
    const auto step = [](std::uint64_t& sum, std::uint64_t& rotated, int distance) {
      sum += rotated;
      rotated = std::rotl(rotated, distance) ^ sum;
    };
    while (rounds-- > 0) {
      step(v0, v1, 13);
      v0 = std::rotl(v0, 32);
      step(v2, v3, 16);
      step(v0, v3, 21);
      step(v2, v1, 17);
      v2 = std::rotl(v2, 32);
    }
  }

  void absorb(std::uint64_t word) noexcept {
    v3 ^= word;
    mix(2);
    v0 ^= word;
  }

  void squeeze(std::span<std::byte> out) noexcept {
    mix(4);
    for (std::size_t index = 0; index < 8; ++index)
      out[index] = static_cast<std::byte>((v0 ^ v1 ^ v2 ^ v3) >> (8 * index));
  }

  std::uint64_t v0, v1, v2, v3;
};

} // namespace

bits128 siphash(const bits128& key, std::span<const std::byte> message) noexcept {
  const std::uint64_t low = word_of(key);
  const std::uint64_t high = word_of(std::span(key).subspan(8));
  sip_state state{low ^ 0x736f6d6570736575, high ^ 0x646f72616e646f6d ^ 0xee,
                  low ^ 0x6c7967656e657261, high ^ 0x7465646279746573};
  const std::uint64_t length = message.size();
  for (; message.size() >= 8; message = message.subspan(8))
    state.absorb(word_of(message));
  state.absorb(word_of(message) | length << 56);

  bits128 result{};
  state.v2 ^= 0xee;
  state.squeeze(result);
  state.v1 ^= 0xdd;
  state.squeeze(std::span(result).subspan(8));
  return result;
}

std::uint64_t digest_of(std::string_view text) noexcept {
  return std::bit_cast<std::array<std::uint64_t, 2>>(
      siphash({}, std::as_bytes(std::span(text))))[0];
}

} // namespace missive::net
