#pragma once

#include "base/fence.hpp"
#include "transports/transport.hpp"

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>

// The block that two ranks share for one shard: a `pair_control`, each direction's ring of cells,
// then each direction's ring of bytes. All zeros is its first state.

namespace missive::shm {

inline constexpr std::size_t line_bytes = 64;

/// How many express frames an end has sent and received, modulo 2. Every frame carries it, which
/// keeps both lanes in one order and tells the peer when its express slot is free again.
inline constexpr std::uint8_t express_sent = 1;
inline constexpr std::uint8_t express_received = 2;

/// The word that publishes a cell.
struct alignas(8) cell_label {
  /// The cell's position plus one. It never sits where a payload does, so stale bytes can't pass
  /// for a frame and nobody has to clear anything.
  std::uint16_t stamp;
  std::uint8_t kind;
  std::uint8_t express_counts;
  std::uint32_t size;
};

/// One frame. A payload that doesn't fit lies in the byte ring, at the position that this holds.
struct alignas(line_bytes) cell {
  std::atomic<cell_label> label;
  frame_header header;
  std::array<std::byte, 40> payload;
};

struct alignas(4) express_label {
  /// How many cells were sent before this frame, modulo 2^16.
  std::uint16_t cells_before;
  std::uint8_t kind;
  std::uint8_t size : 6;
  std::uint8_t express_counts : 2;
};

/// One direction's half of a line that both share. The rank that has just read a message holds
/// the line that it writes its answer to, which saves a third of the time of a hop.
struct express_slot {
  frame_header header;
  std::array<std::byte, 12> payload;
  std::atomic<express_label> label;
};

/// How much of a direction's two rings has been written, or read. Both wrap around.
struct alignas(8) ring_position {
  std::uint32_t cells;
  std::uint32_t bytes;
};

struct direction_control {
  alignas(false_sharing_range) std::atomic<ring_position> consumed;
  /// Set while the reader polls this channel anyway, so that the writer needn't ring.
  alignas(false_sharing_range) std::atomic<bool> polled;
  /// Set while the writer wants a ring when there is room again.
  std::atomic<bool> wants_room;
  alignas(false_sharing_range) std::atomic<std::uint64_t> word;
};

struct pair_control {
  alignas(false_sharing_range) std::array<express_slot, 2> express;
  std::array<direction_control, 2> directions;
};

static_assert(sizeof(cell) == line_bytes && 2 * sizeof(express_slot) == line_bytes);
static_assert(std::atomic<cell_label>::is_always_lock_free);

/// The sizes of a pair's rings, which follow from one power of two.
struct pair_geometry {
  static constexpr std::uint32_t smallest = 1024;

  std::uint32_t ring_bytes;

  [[nodiscard]] std::uint32_t cells() const noexcept {
    return std::min<std::uint32_t>(ring_bytes / 256, 1024);
  }
  [[nodiscard]] std::size_t cells_offset(unsigned direction) const noexcept {
    return sizeof(pair_control) + std::size_t{direction} * cells() * sizeof(cell);
  }
  [[nodiscard]] std::size_t bytes_offset(unsigned direction) const noexcept {
    return cells_offset(2) + std::size_t{direction} * ring_bytes;
  }
  [[nodiscard]] std::size_t block_bytes() const noexcept { return bytes_offset(2); }
};

} // namespace missive::shm
