#pragma once

#include "transports/verbs/device.hpp"

#include <span>
#include <vector>

namespace missive::verbs {

/// What all of a shard's queue pairs share: pinned packets, the receive queue, and the completion
/// queues. Only the thread that owns the shard may call it.
class shard_queues {
public:
  /// Throws if the device refuses.
  explicit shard_queues(device& nic);

  /// How many work requests a queue pair may have under way.
  [[nodiscard]] unsigned depth() const noexcept { return depth_; }
  /// A queue pair on these queues, with room for `inline_bytes`, which says what it got.
  [[nodiscard]] handle<ibv_qp> make_queue_pair(std::uint32_t& inline_bytes) const;

  [[nodiscard]] std::byte* packet(std::size_t index) const noexcept {
    return pool_.get() + index * nic_.plan().packet_bytes;
  }
  [[nodiscard]] std::uint32_t local_key() const noexcept { return region_->lkey; }

  /// Fills the start of `completions`, and returns that part. Each `wr_id` is a packet's index.
  [[nodiscard]] std::span<ibv_wc> poll_receives(std::span<ibv_wc> completions) const noexcept;
  /// Offers the packets of these completions to the device again.
  void repost(std::span<const ibv_wc> completions) const;
  /// Sends have a queue of their own, so that a sender can get room without handling frames.
  [[nodiscard]] std::span<ibv_wc> poll_sends(std::span<ibv_wc> completions) const noexcept;

  /// Readable once something has completed after `request_events`.
  [[nodiscard]] int event_descriptor() const noexcept { return events_->fd; }
  void request_events() const;
  /// Returns whether there were any.
  bool take_events() const noexcept;

  static constexpr std::size_t batch = 16;

  /// The indices of the packets that are free to send from.
  std::vector<std::uint16_t> free_packets;
  /// How many more sends may ask for a completion.
  std::size_t free_signals;

private:
  struct unmapper {
    void operator()(std::byte* pool) const noexcept;
    std::size_t bytes;
  };

  [[nodiscard]] std::span<ibv_wc> poll(ibv_cq& queue, std::span<ibv_wc> completions) const noexcept;
  [[nodiscard]] handle<ibv_cq> make_completion_queue(std::size_t entries) const;
  [[nodiscard]] handle<ibv_srq> make_receive_queue() const;

  device& nic_;
  unsigned depth_;
  std::size_t receive_packets_;
  std::unique_ptr<std::byte, unmapper> pool_;
  handle<ibv_mr> region_;
  handle<ibv_comp_channel> events_;
  handle<ibv_cq> sent_;
  handle<ibv_cq> received_;
  handle<ibv_srq> receives_;
};

} // namespace missive::verbs
