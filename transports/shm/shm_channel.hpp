#pragma once

#include "transports/shm/arena.hpp"
#include "transports/shm/pair_layout.hpp"
#include "transports/shm/peer_memory.hpp"
#include "transports/transport.hpp"

#include <cstring>

namespace missive::shm {

/// What a shard's channels have in common.
struct channel_home {
  arena& shared;
  peer_id self;
  unsigned shard;
  std::uint32_t ring_bytes;
  bool kernel_copy;
  /// The endpoint's, which a full channel clears.
  std::atomic<bool>& armed;
};

/// One end of a pair's rings. Sending and receiving make no system call and use no locked
/// instruction while the reader polls.
class shm_channel final : public channel {
public:
  shm_channel(const channel_home& home, peer_id peer);

  [[nodiscard]] std::byte* reserve(std::size_t size) noexcept override;
  void commit(std::uint8_t kind, std::size_t size, frame_header header) noexcept override;
  [[nodiscard]] bool try_send(std::uint8_t kind, frame_header header, const std::byte* payload,
                              std::size_t size) noexcept override;
  void nudge() noexcept override { peer_bell_.nudge(home_.shard); }

  [[nodiscard]] remote_memory expose(const std::byte* data, std::size_t bytes) override;
  [[nodiscard]] reach reaches(const remote_memory& remote) override {
    return memory_.reaches(remote);
  }
  bool get(std::byte* to, const remote_memory& from, std::size_t offset,
           std::size_t bytes) override {
    return memory_.get(to, from, offset, bytes);
  }
  bool put(const std::byte* from, const remote_memory& to, std::size_t offset,
           std::size_t bytes) override {
    return memory_.put(from, to, offset, bytes);
  }

  [[nodiscard]] bool has_frame() const noexcept {
    return next_cell().label().follows(read_.cells) || is_new(express_in_->label());
  }

  /// Hands frames to the sink, and returns whether it wants more.
  bool deliver();

  /// While a channel is polled its writer doesn't ring. Ending that needs `fence_processes`.
  void set_polled(bool polled) noexcept { in_->polled.store(polled, std::memory_order_relaxed); }
  [[nodiscard]] bool is_polled() const noexcept {
    return in_->polled.load(std::memory_order_relaxed);
  }

  /// If the channel was full, asks for a ring when that ends. True means `fence_processes` is due.
  [[nodiscard]] bool ask_for_room() noexcept;

  // The endpoint's bookkeeping.
  bool is_listed = false;
  bool was_busy = false;
  unsigned rings = 0;

private:
  [[nodiscard]] const cell& next_cell() const noexcept {
    return cells_in_[read_.cells & cell_mask_];
  }
  /// Whether the peer's express slot holds a frame that we haven't received.
  [[nodiscard]] bool is_new(frame_label express) const noexcept {
    return ((express.express_counts() ^ (express_counts_ >> 1)) & express_sent) != 0;
  }
  [[nodiscard]] bool has_cell() const noexcept {
    return written_.cells - freed_.cells <= cell_mask_;
  }
  [[nodiscard]] bool has_room(std::uint32_t bytes_end) const noexcept;
  [[nodiscard]] bool find_room(std::uint32_t bytes_end) noexcept;
  [[nodiscard]] std::byte* reserve_elsewhere(std::size_t size) noexcept;
  [[nodiscard]] bool try_send_any(std::uint8_t kind, frame_header header, const std::byte* payload,
                                  std::size_t size) noexcept;
  [[nodiscard]] std::size_t shuttles_for(std::size_t size) const noexcept {
    return ((size - 1) >> shuttle_shift_) + 1;
  }
  [[nodiscard]] std::uint64_t shuttle_bits(const payload_place& place) const noexcept;
  [[nodiscard]] std::byte* shuttle_data(const payload_place& place) const noexcept {
    return shuttles_ + (std::size_t{place.shuttle} << shuttle_shift_);
  }
  void commit_elsewhere(std::uint8_t kind, frame_header header) noexcept;
  [[nodiscard]] std::byte* slot_payload(std::size_t size) const noexcept;
  void publish(std::uint8_t kind, std::uint32_t size, frame_header header) noexcept;
  template <class Slot>
  bool deliver_frame(frame_label label, const Slot& slot);
  bool deliver_from_elsewhere(std::uint8_t kind, frame_header header, const std::byte* payload);
  void release_room() noexcept;
  void call_peer() noexcept;

  ring_position written_{};
  /// The last that we read of how much the peer has consumed.
  ring_position freed_{};
  ring_position read_{};
  std::uint32_t cell_mask_ = 0;
  std::uint32_t ring_bytes_ = 0;
  /// Payloads below this size go express: zero while the slot is taken.
  std::uint32_t express_limit_ = express_slot::capacity + 1;
  std::uint32_t express_counts_ = 0;
  bool spoke_out_of_turn_ = false;
  /// How many more frames must arrive before the express slot is used again.
  std::uint8_t express_rest_ = 0;
  bool was_full_ = false;

  express_slot* express_out_ = nullptr;
  const express_slot* express_in_ = nullptr;
  cell* cells_out_ = nullptr;
  const cell* cells_in_ = nullptr;
  std::byte* bytes_out_ = nullptr;
  const std::byte* bytes_in_ = nullptr;
  direction_control* out_ = nullptr;
  direction_control* in_ = nullptr;

  std::byte* shuttles_ = nullptr;
  /// The logarithm of a shuttle's size.
  int shuttle_shift_ = 0;
  /// A bit for each shuttle that this end holds.
  std::uint64_t shuttles_held_ = 0;
  /// Of the frame between `reserve` and `commit`.
  payload_place reserved_{};

  const channel_home& home_;
  doorbell& peer_bell_;
  std::atomic<std::uint64_t>& peer_callers_;
  mapping block_;
  peer_memory memory_;
};

} // namespace missive::shm
