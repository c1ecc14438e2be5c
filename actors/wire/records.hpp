#pragma once

#include "base/error.hpp"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

// What the actor systems of two ranks say to each other: an ordered stream of records, each a head
// and a payload. A frame is one message of the runtime, with a head as its tag. It holds one
// record, or a batch of them. Large data follows the same order on a context of its own, as
// attachments.
//
// A message names its receiver, its sender and its types by a route, which an earlier record
// defined. So a request that carries 8 bytes takes 12, and fits the transport's fastest lane.

namespace missive::actors {

enum class record_kind : std::uint32_t {
  /// The request number, the forwarding stack if the head says so, then the values.
  message,
  /// Records, each after a `batch_entry`.
  batch,
  /// The size of an attachment for the next record that isn't one of these.
  attachment,
  /// The types of the next signature number: their names, each followed by a zero.
  signature,
  /// A `route_definition` for the head's route.
  route,
  /// An actor's id: asks for `down` when it ends.
  watch,
  /// An actor's id and the serialised reason.
  down,
  /// An `actor_pair`.
  link,
  unlink,
  /// A `repayment`.
  credit,
  /// A `stall_probe`.
  probe,
  /// A `wait_edge` that would wait in vain.
  overdraft,
  /// From a rank to itself: the number of one that has died.
  death,
};

struct record_head {
  record_head(record_kind what = record_kind::message, std::size_t way = 0) noexcept
      : kind(what), route(way) {}

  record_kind kind : 4;
  std::uint32_t route : 8;
  /// The top of CAF's message id: its category, and whether it is a response.
  std::uint32_t id_flags : 4 = 0;
  /// The request number takes this many times 4 bytes.
  std::uint32_t id_words : 2 = 0;
  std::uint32_t has_stages : 1 = 0;
  /// The payload came as the last attachment.
  std::uint32_t is_detached : 1 = 0;
  /// Keeps the tag positive.
  std::uint32_t unused : 12 = 0;
};
static_assert(sizeof(record_head) == sizeof(std::int32_t));

inline constexpr std::size_t route_count = 256;
inline constexpr unsigned id_flags_shift = 60;

struct batch_entry {
  record_head head;
  std::uint32_t size;
};

struct route_definition {
  std::uint64_t receiver;
  /// Zero if there is none.
  std::uint64_t sender;
  std::int32_t sender_rank;
  std::uint32_t signature;
};

struct actor_pair {
  std::uint64_t of_sender;
  std::uint64_t of_receiver;
};

struct repayment {
  std::uint64_t actor;
  std::uint64_t bytes;
};

/// A rank's wait for an actor's credit.
struct wait_edge {
  std::uint64_t actor;
  std::int32_t actor_rank;
  std::int32_t sender_rank;
  /// Changes with every credit, so that a late answer doesn't end a later wait.
  std::uint64_t allowed;

  friend bool operator==(const wait_edge&, const wait_edge&) = default;
};

struct stall_probe {
  wait_edge edge;
  /// The stall that it started from.
  wait_edge origin;
  std::uint64_t hops;
};

/// In the size of an attachment: it is to land on a GPU.
inline constexpr std::uint64_t gpu_attachment = std::uint64_t{1} << 63;

/// Larger payloads are detached.
inline constexpr std::size_t largest_payload = 16 << 10;
/// A batch leaves when it has this size.
inline constexpr std::size_t full_batch = 4 << 10;
inline constexpr std::size_t largest_frame = full_batch + sizeof(batch_entry) + largest_payload;

/// What a message takes from its sender's window: about the memory that its receiver needs.
[[nodiscard]] constexpr std::size_t window_cost(std::size_t bytes) noexcept {
  return bytes + 256;
}

using byte_view = std::span<const std::byte>;

template <class T>
[[nodiscard]] byte_view bytes_of(const T& value) noexcept {
  return std::as_bytes(std::span(&value, 1));
}

/// Removes and returns the first `size` bytes, which a peer that keeps to the protocol has sent.
[[nodiscard]] inline byte_view take_bytes(byte_view& payload, std::size_t size) {
  if (payload.size() < size) [[unlikely]]
    fail(errc::peer_failed, "a peer sent a record of actor traffic that is too short");
  const byte_view taken = payload.first(size);
  payload = payload.subspan(size);
  return taken;
}

template <class T>
[[nodiscard]] T take(byte_view& payload) {
  T value;
  std::memcpy(&value, take_bytes(payload, sizeof value).data(), sizeof value);
  return value;
}

} // namespace missive::actors
