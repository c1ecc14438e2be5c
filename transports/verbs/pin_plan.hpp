#pragma once

#include "transports/address.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>

namespace missive::verbs {

/// Divides the bytes that a rank may pin: half for the shards' packets, a quarter for messages in
/// the program's own buffers, and a quarter for the queues that the device's driver pins.
struct pin_plan {
  static constexpr std::size_t largest_packet = 8 << 10;
  static constexpr std::size_t largest_pool = 3 << 20;
  /// From here on the shards get all the packets that they can use.
  static constexpr std::size_t ample_limit = largest_pool * shard_count * 2;
  static constexpr std::size_t smallest_limit = 64 << 10;
  /// An estimate of what a driver pins for one queue pair.
  static constexpr std::size_t queue_pair_bytes = 32 << 10;

  constexpr explicit pin_plan(std::size_t pinnable) noexcept
      : limit(pinnable),
        pool_bytes(std::min(largest_pool, pinnable / 2 / shard_count / 4096 * 4096)),
        packet_bytes(std::clamp<std::size_t>(std::bit_floor(pool_bytes / 32), 512, largest_packet)),
        send_packets(pool_bytes / packet_bytes / 3),
        receive_packets(pool_bytes / packet_bytes - send_packets), message_bytes(pinnable / 4),
        queue_pairs(pinnable / 4 / queue_pair_bytes) {}

  std::size_t limit;
  /// What each shard pins when it first meets a peer.
  std::size_t pool_bytes;
  std::size_t packet_bytes;
  std::size_t send_packets;
  std::size_t receive_packets;
  /// How much of the program's memory may be pinned at once.
  std::size_t message_bytes;
  /// How many the driver's share should hold.
  std::size_t queue_pairs;
};

} // namespace missive::verbs
