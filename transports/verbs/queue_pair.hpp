#pragma once

#include "transports/verbs/shard_queues.hpp"

namespace missive::verbs {

/// What one end of a connection tells the other.
struct calling_card {
  ibv_gid gid;
  std::uint32_t number;
  std::uint32_t first_sequence;
  std::uint32_t packet_bytes;
  std::uint16_t lid;
  std::uint8_t mtu;
  std::uint8_t concurrent_reads;
};

/// A reliable connection, and the account of its send queue. Sends from pinned packets and reads
/// are signalled, since they hold memory; of the inline ones only enough to free the queue.
/// Only the thread that owns the shard may call it.
class queue_pair {
public:
  static constexpr std::uint32_t largest_inline = 192;

  /// Throws if the device refuses, as do `connect` and all that posts.
  queue_pair(device& nic, shard_queues& queues);

  [[nodiscard]] std::uint32_t number() const noexcept { return pair_->qp_num; }
  [[nodiscard]] calling_card card() const noexcept;
  /// From here on it receives. It may send once the peer has done the same.
  void connect(const calling_card& peer);

  /// The most that one send carries, and the most that needs no pinned packet.
  [[nodiscard]] std::size_t packet_bytes() const noexcept { return packet_bytes_; }
  [[nodiscard]] std::size_t inline_bytes() const noexcept { return inline_bytes_; }

  /// Whether anything may be posted. If not, a completion is on its way.
  [[nodiscard]] bool has_room() const noexcept {
    return under_way_ < queues_.depth() && queues_.free_signals > 0;
  }
  /// The packet that `send_packet` would send, or null. A slow peer can't hold all of them.
  [[nodiscard]] std::byte* next_packet() const noexcept {
    return queues_.free_packets.empty() || packets_held_ >= packet_share_
               ? nullptr
               : queues_.packet(queues_.free_packets.back());
  }
  [[nodiscard]] bool awaits_completion() const noexcept { return under_way_ > unsignalled_; }

  void send_packet(std::size_t bytes);
  void send_inline(const std::byte* data, std::size_t bytes, bool signalled);
  /// Fills all of `to`.
  void read(const ibv_mr& to, std::uint64_t address, std::uint32_t key);
  /// Returns whether the peer's device has all that was sent, and sees to it that this is found
  /// out.
  [[nodiscard]] bool confirm();

  /// Frees what a completed request held. Returns whether it was a read.
  bool retire(const ibv_wc& completion) noexcept;

private:
  /// A signalled request's `wr_id`. That of the others is all zeros.
  struct receipt {
    /// Itself, and the unsignalled ones before it.
    std::uint32_t requests;
    std::uint16_t packet;
    bool holds_packet;
    bool is_read;
  };

  void post(ibv_send_wr& request, ibv_sge data, bool signalled, receipt held = {});

  device& nic_;
  shard_queues& queues_;
  std::uint32_t inline_bytes_ = largest_inline;
  handle<ibv_qp> pair_;
  std::uint32_t first_sequence_;
  std::size_t packet_bytes_ = 0;
  std::size_t packet_share_;
  std::size_t packets_held_ = 0;
  std::uint32_t under_way_ = 0;
  std::uint32_t unsignalled_ = 0;
};

} // namespace missive::verbs
