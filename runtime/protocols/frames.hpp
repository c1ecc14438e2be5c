#pragma once

#include "base/error.hpp"
#include "runtime/mailbox/arrival.hpp"
#include "transports/transport.hpp"

#include <cstring>

// What ranks say to each other. A message travels in one of four ways:
//
//   small     whole
//   medium    announce, then eager_piece until all is there
//   streamed  announce; once matched the receiver sends grant, and granted_piece follows
//   direct    announce; once matched the receiver copies, perhaps sends invite so that the sender
//             copies part and answers helped, and sends finish; a network device may copy instead
//
// A synchronous medium message is answered with finish too. Pieces need no name: eager ones belong
// to the last announcement, and granted ones come in the order of the grants.

namespace missive {

enum class frame_kind : std::uint8_t {
  /// Header: the envelope. Payload: the data.
  whole,
  /// Header: the envelope. Payload: an `offer`, then a `remote_memory` if it `is_exposed`, or at
  /// `data_offset` the start of the data if it `is_eager`.
  announce,
  eager_piece,
  granted_piece,
  /// Header: token, bytes wanted.
  grant,
  /// Header: token.
  finish,
  /// Header: token with the ticket in the high half, bytes wanted. Payload: a `remote_memory`.
  invite,
  /// Header: whether the copy failed.
  helped,
  /// Header: the envelope. Payload: the token. Answered only if the message was still unmatched.
  retract,
  /// Header: token.
  retracted,
  /// Header: bytes of eager messages that have been received.
  credit,
  /// Header: token, ticket. Answers in place of `grant` if either buffer is on a GPU.
  divert,
  /// One-sided traffic, for the shard's `window_service`. It may pass messages, and they it.
  window,
  /// Payload: the `diagnostics::signature` of the next message. Only under `MISSIVE_CHECK`.
  signature,
  /// Header: the context of a communicator that is revoked. Only where no launcher passes that on.
  revoke,
};

[[nodiscard]] inline frame_header to_header(const envelope& label) noexcept {
  return {label.context, label.source_and_tag()};
}

[[nodiscard]] inline envelope to_envelope(const frame_header& header) noexcept {
  return envelope::from_words(header.first, header.second);
}

template <class T>
[[nodiscard]] T read_as(const std::byte* bytes) noexcept {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

[[noreturn, gnu::cold]] inline void fail_malformed_frame() {
  fail(errc::peer_failed, "a peer sent a frame that is malformed or belongs to no message");
}

/// The `T` at the start of a payload that a peer may have cut short.
template <class T>
[[nodiscard]] T read_as(const std::byte* payload, std::size_t size) {
  if (size < sizeof(T))
    fail_malformed_frame();
  return read_as<T>(payload);
}

/// What an eager message takes from its sender's credit: the memory that holding it would cost.
[[nodiscard]] constexpr std::size_t credit_cost(std::size_t bytes) noexcept {
  return bytes + sizeof(arrival) + 16;
}

} // namespace missive
