#pragma once

#include "base/error.hpp"
#include "runtime/datatypes/buffer.hpp"
#include "runtime/datatypes/reduction.hpp"
#include "runtime/mailbox/envelope.hpp"
#include "transports/address.hpp"

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace missive {

class outbox;
class receive_proxy;

enum class send_mode : std::uint8_t {
  standard,
  /// Completes only once a receive has matched it.
  synchronous,
  // These two only announce data that is on a GPU: see protocols/diversion.hpp.
  /// Completes at once. The data follows unasked, under the request's `token`.
  pushed,
  /// Completes once it is matched, and then has the receiver's ticket in `token`.
  pulled,
};

/// Makes a receive reduce the message as it arrives, straight from the channel: the receive's
/// buffer, which must be one run, gets `operand op message` or `message op operand`.
struct combiner {
  /// A message's pieces are multiples of this.
  static constexpr std::size_t largest_element = 16;

  /// From `reduction::kernel()`.
  reduce_kernel kernel;
  std::size_t element_size;
  /// May be the receive's own buffer.
  const std::byte* operand;
  bool message_is_left;
  /// If set, this takes the message instead, and the members above are unused.
  receive_proxy* proxy = nullptr;
};

/// The promise of a reply to a command. The caller provides the memory, and neither moves nor
/// reuses it until `is_done()`. Until then all but `is_done()` and `shards()` is the shard's.
/// Starting an operation sets every member that it needs.
struct request {
  /// How far the operation has come, which decides what cancelling it means.
  enum class phase : std::uint8_t {
    posted,
    queued,
    sending_eagerly,
    awaiting_match,
    /// Its buffer is on a GPU, and the request `next` is matched in its place.
    delegated,
    /// Matched, or not a message at all: too late to cancel.
    committed,
  };

  request() noexcept {} // NOLINT(modernize-use-equals-default): zeroing would cost every call.

  [[nodiscard]] bool is_done() const noexcept { return done.load(std::memory_order_acquire); }
  /// What to pass to `rank_actor::wait_until` for this request.
  [[nodiscard]] shard_set shards() const noexcept { return only_shard(shard); }

  /// Marks the request as under way on `home`.
  void begin(unsigned home, phase first = phase::committed) noexcept {
    done.store(false, std::memory_order_relaxed);
    outcome = errc::ok;
    cancelled = false;
    stage = first;
    shard = static_cast<std::uint8_t>(home);
  }

  /// Takes the buffer of a send or a receive, and keeps its datatype alive.
  void hold(const buffer& memory) noexcept {
    data.base = memory.base;
    data.bytes = memory.bytes;
    data.layout = memory.layout;
    if (memory.layout != nullptr) [[unlikely]]
      intrusive_ptr_add_ref(memory.layout);
  }

  /// Ends a send or a receive. The caller may take the memory back at once.
  void finish() noexcept {
    if (data.layout != nullptr) [[unlikely]]
      intrusive_ptr_release(data.layout);
    done.store(true, std::memory_order_release);
  }

  std::atomic<bool> done;
  errc outcome;
  bool cancelled;
  phase stage;
  std::uint8_t shard;
  send_mode mode;
  bool cancel_wanted;
  /// A direct copy went wrong, so the data must come through the channel after all.
  bool direct_copy_failed;

  /// Of a finished receive: the envelope of its message.
  envelope label;
  /// Of a finished receive: the bytes that it stored.
  std::size_t bytes;

  buffer data;
  std::size_t moved;
  union {
    /// While a receive is posted: its place among all posted receives.
    std::uint64_t posting_number;
    /// Otherwise: the sender's name for the message.
    std::uint32_t token;
    /// Once it has finished with `errc::device`: what the driver said.
    const char* cause;
  };
  union {
    /// Of a send.
    outbox* route;
    /// Of a receive; null if it only copies.
    const combiner* combine;
  };
  request* next;
};

} // namespace missive
