#pragma once

#include "base/copy.hpp"
#include "transports/address.hpp"
#include "transports/doorbell.hpp"
#include "transports/shared_heap.hpp"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

// A transport moves frames between shards and knows nothing of what they mean. Channels and
// endpoints are called only by the thread that owns their shard.

namespace missive {

/// Travels with every frame, however the payload does.
struct frame_header {
  std::uint64_t first;
  std::uint64_t second;

  friend bool operator==(const frame_header&, const frame_header&) = default;
};

class frame_sink {
public:
  /// The payload is valid until this returns. It may send. Returns whether polling should go on;
  /// later frames are kept either way.
  virtual bool on_frame(std::uint8_t kind, frame_header header, const std::byte* payload,
                        std::size_t size) = 0;

  /// Where the next lent bytes of `kind` belong, or nothing. A channel may put any number of them
  /// there itself, and then passes that place to `on_frame` as the payload.
  [[nodiscard]] virtual std::span<std::byte> landing(std::uint8_t /*kind*/) { return {}; }

  /// Whether a channel that `is_ahead` had better keep its frames for a later poll.
  [[nodiscard]] virtual bool can_wait() noexcept { return false; }

  /// The oldest copy that `channel::start_get` began has ended. It may send.
  virtual void on_got(bool /*failed*/) {}

protected:
  ~frame_sink() = default;
};

/// Describes a buffer so that a peer can copy from or to it.
struct remote_memory {
  /// Within `block` if there is one, else in the process's address space.
  std::uint64_t address;
  /// A block of the shared heap, or a network device's key and the bytes that it opens.
  block_name block;
};

/// How a channel reaches a peer's buffer.
enum class reach : std::uint8_t { none, through_kernel, mapped, own_memory, by_device };

/// What shows whether anything is on its way between the two ends of a channel.
struct channel_tally {
  /// In any unit. Each end's `sent` is the other's `received` just when all frames have arrived.
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
  /// A copy that `start_get` began is under way.
  bool is_copying = false;
};

/// A reliable, ordered, two-way connection between the same shard of two ranks.
class channel {
public:
  virtual ~channel() = default;

  /// Where to write the next frame's payload, or null if the channel is full.
  [[nodiscard]] virtual std::byte* reserve(std::size_t size) noexcept = 0;
  /// Sends the frame that was just reserved.
  virtual void commit(std::uint8_t kind, std::size_t size, frame_header header) noexcept = 0;

  /// Both in one, for a payload that is ready in memory. Returns false if the channel is full.
  [[nodiscard]] virtual bool try_send(std::uint8_t kind, frame_header header,
                                      const std::byte* payload, std::size_t size) noexcept = 0;

  /// Asks the peer to handle this channel soon, even if its program is computing.
  virtual void nudge() noexcept = 0;

  /// A channel needs none if the peer's next poll finds each frame that has been sent.
  [[nodiscard]] virtual channel_tally tally() const noexcept { return {}; }

  // Lending is optional: it sends straight from the caller's memory.

  /// Sends `size` bytes, which arrive as frames of `kind` with an empty header, cut at multiples of
  /// 64 or as `frame_sink::landing` allows. Returns false if the channel is full. The bytes must
  /// stay as they are, and the channel counts as full, for as long as it `is_borrowing`.
  [[nodiscard]] virtual bool lend(std::uint8_t /*kind*/, const std::byte* /*data*/,
                                  std::size_t /*size*/) noexcept {
    return false;
  }
  /// Says that `lend` follows the next frame at once, so that both can leave together.
  virtual void expect_loan() noexcept {}
  /// The peer has died, so lent bytes must not be read any more.
  virtual void forget_loan() noexcept {}

  // Direct copies are optional. `get` and `put` return false if they failed, perhaps halfway.

  [[nodiscard]] virtual remote_memory expose(const std::byte*, std::size_t) { return {}; }
  [[nodiscard]] virtual reach reaches(const remote_memory&) { return reach::none; }
  virtual bool get(std::byte*, const remote_memory&, std::size_t, std::size_t) { return false; }
  virtual bool put(const std::byte*, const remote_memory&, std::size_t, std::size_t) {
    return false;
  }

  /// Whether `pin` and `start_get` are worth a try on a buffer, which only a device may touch if it
  /// `is_on_gpu`.
  [[nodiscard]] virtual bool can_pin(const std::byte*, std::size_t, bool /*is_on_gpu*/) {
    return false;
  }
  /// `expose` for a message's data, which a device may keep pinned until `withdraw(name)`.
  [[nodiscard]] virtual remote_memory pin(std::uint32_t /*name*/, const std::byte* data,
                                          std::size_t bytes) {
    return expose(data, bytes);
  }
  /// Does nothing if nothing is pinned as `name`.
  virtual void withdraw(std::uint32_t /*name*/) noexcept {}
  /// Takes the place of `get` for `reach::by_device`. A later poll calls `frame_sink::on_got`.
  virtual void start_get(std::byte*, const remote_memory&, std::size_t /*bytes*/) {}

  /// Words that both ends can update atomically, one for each direction; null if there are none.
  std::atomic<std::uint64_t>* outgoing_word = nullptr;
  std::atomic<std::uint64_t>* incoming_word = nullptr;

  /// The most that `reserve` may be asked for: a multiple of 64.
  std::size_t max_payload = 64;
  frame_sink* sink = nullptr;
  bool takes_loans = false;
  bool is_borrowing = false;
  /// The sink sets this while it holds much of the peer's that nobody has asked for.
  bool is_ahead = false;

protected:
  /// `try_send`, for a final class to inline.
  template <class Channel>
  static bool reserve_and_commit(Channel& self, std::uint8_t kind, frame_header header,
                                 const std::byte* payload, std::size_t size) noexcept {
    std::byte* const place = self.reserve(size);
    if (place == nullptr) [[unlikely]]
      return false;
    copy_bytes(place, payload, size);
    self.commit(kind, size, header);
    return true;
  }
};

class channel_listener {
public:
  /// Announces a channel, whichever end opened it, and must give it a sink.
  virtual void on_channel(peer_id peer, channel& opened) = 0;

protected:
  ~channel_listener() = default;
};

/// One shard's channels.
class endpoint {
public:
  virtual ~endpoint() = default;

  /// Opens the channel to another rank that has none yet, without waiting for it.
  virtual void connect(peer_id peer) = 0;

  /// Hands arrived frames to their sinks. Returns whether there were any, or a ring: answering
  /// one may disarm the endpoint, which threads that still sleep must be told of.
  virtual bool poll() = 0;

  /// Makes new frames, and new room in a channel that was full, ring the doorbell. What came before
  /// doesn't ring, so poll once more before sleeping.
  virtual void arm() = 0;

  /// Whether everything that can happen would ring. Polling and full channels may end that.
  /// Any thread may ask.
  [[nodiscard]] virtual bool is_armed() const noexcept {
    return armed_.load(std::memory_order_relaxed);
  }

  /// Whether every frame that was sent would arrive even if this process ended now. Polling brings
  /// that about, but nothing rings for it.
  [[nodiscard]] virtual bool is_flushed() { return true; }

protected:
  std::atomic<bool> armed_{true};
};

/// How far a rank has come, which says what it should make of a peer that goes away.
enum class job_stage : std::uint8_t {
  running,
  /// It has begun to finalize, so its peers may finish and exit.
  leaving,
  /// It needs nobody any more.
  left,
};

/// One rank's access to its peers. It outlives its endpoints.
class transport {
public:
  virtual ~transport() = default;

  [[nodiscard]] virtual std::unique_ptr<endpoint> open(unsigned shard,
                                                       channel_listener& listener) = 0;
  [[nodiscard]] virtual doorbell& bell() noexcept = 0;
  [[nodiscard]] virtual shared_heap* heap() noexcept { return nullptr; }
  [[nodiscard]] virtual bool spans_hosts() const noexcept { return false; }
  /// The same number for the ranks of one host.
  [[nodiscard]] virtual unsigned host_of(peer_id) const noexcept { return 0; }
  /// The name of what carries messages to another rank of the job.
  [[nodiscard]] virtual std::string_view way_to(peer_id) const { return "shm"; }
  virtual void set_stage(job_stage) noexcept {}
};

} // namespace missive
