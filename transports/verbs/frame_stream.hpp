#pragma once

#include "base/arithmetic.hpp"
#include "transports/transport.hpp"
#include "transports/verbs/pin_plan.hpp"

#include <span>
#include <vector>

// A connection's packets form one stream of frames. Usually a packet is one frame. Small frames
// that had to wait share a packet, and a frame is cut if either rank has only small packets.

namespace missive::verbs {

/// Comes before each payload, which is padded so that the next one is aligned too.
struct alignas(16) frame_prefix {
  frame_header header;
  std::uint64_t size;
  std::uint64_t kind;
};

inline constexpr std::size_t largest_payload = pin_plan::largest_packet - 64;

[[nodiscard]] constexpr std::size_t frame_bytes(std::size_t payload_bytes) noexcept {
  return sizeof(frame_prefix) + round_up(payload_bytes, alignof(frame_prefix));
}

/// Finds the frames in a connection's packets.
class frame_parser {
public:
  /// Hands over each frame that `packet` completes. Returns false if the stream makes no sense.
  [[nodiscard]] bool parse(std::span<const std::byte> packet, frame_sink& sink);

private:
  /// The start of a frame that was cut.
  std::vector<std::byte> unfinished_;
};

} // namespace missive::verbs
