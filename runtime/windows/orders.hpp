#pragma once

#include "runtime/protocols/frames.hpp"
#include "runtime/windows/access.hpp"

#include <bit>

// What an origin and a target say to each other in frames of `frame_kind::window`. The header is a
// `label` and an offset in the window. A target serves each origin's orders in turn, and answers
// them in turn, so an answer needs no name and confirms all earlier orders too.

namespace missive::windows {

enum class verb : std::uint8_t {
  /// Payload: the operand.
  update,
  /// The same, and the answer has the old contents.
  exchange,
  swap,
  /// Payload: how many bytes, in 32 bits.
  read,
  /// Any other access. Payload: `terms`, and unless they are `apart`, the layout and the operand.
  described,
  flush,
  lock_shared,
  lock_exclusive,
  unlock,
  post,
  complete,
  /// Header: an `answer_label`. Payload: the next bytes of the result.
  answer,
};

struct label {
  static constexpr std::uint8_t no_index = 0x7f;

  [[nodiscard]] static label of(std::uint32_t window, verb what, bool wants_answer,
                                const action& how = {reduce_op::no_op}) noexcept {
    const std::uint8_t index =
        how.kind.index ? static_cast<std::uint8_t>(*how.kind.index) : no_index;
    return {window,      what, how.op, how.kind.value, static_cast<std::uint8_t>(index & no_index),
            wants_answer};
  }

  /// The receiver's number for the window.
  std::uint32_t window;
  verb what;
  reduce_op op;
  scalar value;
  std::uint8_t index : 7;
  std::uint8_t wants_answer : 1;
};

struct answer_label {
  std::uint32_t window;
  verb what = verb::answer;
  /// Why this order or an earlier one failed. The header's second word is that one's offset.
  errc failure = errc::ok;
  /// It was this order, so no more of its result follows.
  std::uint8_t is_refusal = 0;
  /// The target's program is not calling MPI, so its answers come late and cost it time.
  std::uint8_t is_from_background = 0;
};

template <class Label>
[[nodiscard]] frame_header to_header(Label first, std::uint64_t offset) noexcept {
  return {std::bit_cast<std::uint64_t>(first), offset};
}

struct terms {
  /// What travels apart does so in ordinary messages, which know about large and GPU buffers. Each
  /// has the order's tag plus one of these.
  enum message : std::uint8_t { layout, operand, result, tags_an_order = 4 };

  std::uint64_t layout_bytes;
  std::uint64_t operand_bytes;
  std::uint64_t result_bytes;
  std::int32_t tag;
  std::uint16_t is_apart;
  std::uint16_t is_atomic;
};

/// Up to here data travels in frames, with no handshake.
inline constexpr std::size_t most_in_frames = 128 << 10;

/// An access as its target reads it. It refers to the frame's payload.
struct order {
  /// Throws if the frame is malformed.
  order(label given, std::uint64_t at, const std::byte* payload, std::size_t size);

  [[nodiscard]] std::size_t target_bytes() const noexcept {
    return kind == access_kind::swap ? sizes.result_bytes
                                     : std::max(sizes.operand_bytes, sizes.result_bytes);
  }

  access_kind kind = access_kind::atomic;
  bool wants_answer;
  action how;
  std::uint64_t offset;
  terms sizes{};
  const std::byte* layout = nullptr;
  const std::byte* operand;
};

} // namespace missive::windows
