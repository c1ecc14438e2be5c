#pragma once

#include "transports/tcp/frame_format.hpp"

#include <array>

namespace missive::tcp {

/// Cuts a stream of bytes into frames. It throws if they are malformed.
class frame_reader {
public:
  using places = std::array<std::span<std::byte>, 2>;

  /// Where the next bytes of the stream go: into the first place, which may be empty, and then the
  /// second. Call it only once `deliver` has returned true.
  [[nodiscard]] places prepare(frame_sink& sink);

  /// Says that `count` bytes were put there, and delivers them. Call it after every `prepare`.
  bool accept(frame_sink& sink, std::size_t count);

  /// Hands frames to `sink` until it needs more bytes. Returns false if the sink stopped it first.
  bool deliver(frame_sink& sink);

private:
  static constexpr std::size_t capacity = 3 * largest_payload;

  [[nodiscard]] std::size_t lent_bytes_to_deliver(frame_sink& sink) const;

  std::size_t begin_ = first_index;
  std::size_t end_ = first_index;
  std::size_t loan_left_ = 0;
  std::span<std::byte> landing_;
  std::uint8_t loan_kind_ = 0;
  /// One loan tends to follow another, and what is read ahead of it has to be copied again.
  unsigned cautious_frames_ = 0;
  alignas(frame_alignment) std::array<std::byte, capacity> bytes_;
};

} // namespace missive::tcp
