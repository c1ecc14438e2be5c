#pragma once

#include "base/arithmetic.hpp"
#include "base/fence.hpp"
#include "transports/transport.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>

// The block that two ranks share for one shard: a `pair_control`, each direction's ring of cells,
// the shuttles, then each direction's ring of bytes. All zeros is its first state.
//
// A shuttle is a buffer that belongs to whoever last received it. The lines that a rank has just
// read are in its cache, so it fills them for its answer without asking the other core for each.
// Traffic in one direction runs out of shuttles and uses the byte ring.

namespace missive::shm {

inline constexpr std::size_t line_bytes = 64;

/// How many express frames an end has sent and received, modulo 2. Every frame carries it, which
/// keeps both lanes in one order and tells the peer when its express slot is free again.
inline constexpr std::uint32_t express_sent = 1;
inline constexpr std::uint32_t express_received = 2;

inline constexpr std::uint32_t shuttle_count = 64;

/// Stands in for a payload that lies in consecutive shuttles or in the byte ring.
struct payload_place {
  static constexpr std::uint32_t in_byte_ring = shuttle_count;

  std::uint32_t size;
  std::uint32_t shuttle;
  /// In the byte ring.
  std::uint32_t position;
};

/// In a label, instead of a size: the payload is a `payload_place`.
inline constexpr std::uint32_t elsewhere = 63;

/// The word that publishes a frame.
class frame_label {
public:
  explicit frame_label(std::uint32_t word) noexcept : word_(word) {}
  frame_label(std::uint32_t cells_before, std::uint32_t kind, std::uint32_t size,
              std::uint32_t express_counts) noexcept
      : word_((cells_before + 1) << 16 | size << 10 | express_counts << 8 | kind) {}

  [[nodiscard]] std::uint32_t word() const noexcept { return word_; }

  /// Whether so many cells were sent before this frame. A label never sits where a payload does,
  /// so stale bytes can't pass for a frame and nobody has to clear anything.
  [[nodiscard]] bool follows(std::uint32_t cells) const noexcept {
    return word_ >> 16 == static_cast<std::uint16_t>(cells + 1);
  }
  [[nodiscard]] std::uint8_t kind() const noexcept { return static_cast<std::uint8_t>(word_); }
  [[nodiscard]] std::uint32_t size() const noexcept { return word_ >> 10 & 63; }
  [[nodiscard]] std::uint32_t express_counts() const noexcept { return word_ >> 8 & 3; }

private:
  std::uint32_t word_;
};

/// A frame in `Bytes` bytes.
template <std::size_t Bytes>
struct alignas(Bytes) frame_slot {
  static constexpr std::size_t capacity = Bytes - sizeof(frame_header) - sizeof(frame_label);

  [[nodiscard]] frame_label label() const noexcept {
    return frame_label(published.load(std::memory_order_acquire));
  }

  frame_header header;
  std::array<std::byte, capacity> payload;
  std::atomic<std::uint32_t> published;
};

using cell = frame_slot<line_bytes>;

/// One direction's half of a line that both share. The rank that has just read a message holds
/// the line that it writes its answer to, which saves a third of the time of a hop.
using express_slot = frame_slot<line_bytes / 2>;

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
static_assert(sizeof(payload_place) <= cell::capacity && cell::capacity < elsewhere);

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
  [[nodiscard]] std::uint32_t shuttle_bytes() const noexcept {
    return std::clamp<std::uint32_t>(2 * ring_bytes / shuttle_count, line_bytes, 16384);
  }
  /// Programs' large buffers start near a page's start, and a copy is slower if, counted within a
  /// page, it writes just ahead of where it reads.
  [[nodiscard]] std::size_t shuttles_offset() const noexcept {
    return round_up(cells_offset(2), shuttle_bytes()) + std::min(shuttle_bytes(), 2048U);
  }
  [[nodiscard]] std::size_t bytes_offset(unsigned direction) const noexcept {
    return shuttles_offset() + std::size_t{shuttle_count} * shuttle_bytes() +
           std::size_t{direction} * ring_bytes;
  }
  [[nodiscard]] std::size_t block_bytes() const noexcept { return bytes_offset(2); }
};

} // namespace missive::shm
