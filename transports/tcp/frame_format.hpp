#pragma once

#include "base/arithmetic.hpp"
#include "transports/transport.hpp"

// A connection carries frames: a prefix and a payload. Zeros before each make it start at a
// multiple of 16 in the stream. Buffers keep a byte's index equal to its position in the stream
// plus 8, modulo 16, which aligns every payload for any element that a reduction may find in it.

namespace missive::tcp {

struct frame_prefix {
  enum class form : std::uint16_t { whole = 0x4d57, loan = 0x4d4c };

  frame_header header;
  std::uint32_t size;
  std::uint16_t kind;
  form shape;
};

inline constexpr std::size_t frame_alignment = 16;
/// The index of the stream's first byte.
inline constexpr std::size_t first_index = 8;
static_assert((first_index + sizeof(frame_prefix)) % frame_alignment == 0);

/// Of a whole frame.
inline constexpr std::size_t largest_payload = 32 << 10;
inline constexpr std::size_t largest_frame =
    frame_alignment + sizeof(frame_prefix) + largest_payload;

/// Where the frame starts that follows the byte before `index`.
[[nodiscard]] constexpr std::size_t next_frame_at(std::size_t index) noexcept {
  return round_up(index + first_index, frame_alignment) - first_index;
}

} // namespace missive::tcp
