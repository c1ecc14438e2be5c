#include "transports/shm/shm_channel.hpp"

#include "base/arithmetic.hpp"

#include <algorithm>

namespace missive::shm {
namespace {

constexpr std::size_t cell_capacity = sizeof(cell::payload);

/// Maps the pair's block, which whichever rank comes first reserves and gives its geometry.
/// An entry holds the block's offset, with the logarithm of the ring size in its low bits.
mapping open_block(const channel_home& home, peer_id peer, pair_geometry& geometry) {
  constexpr std::uint64_t logarithm_bits = 63;
  auto& entry = home.shared.pair_entry(home.self, peer, home.shard);
  std::uint64_t published = entry.load();
  if (published == 0) {
    const std::uint64_t own =
        home.shared.reserve(pair_geometry{home.ring_bytes}.block_bytes()).offset |
        static_cast<unsigned>(std::countr_zero(home.ring_bytes));
    if (entry.compare_exchange_strong(published, own))
      published = own;
  }
  geometry.ring_bytes = 1U << (published & logarithm_bits);
  return home.shared.attach({published & ~logarithm_bits, geometry.block_bytes()});
}

} // namespace

shm_channel::shm_channel(const channel_home& home, peer_id peer)
    : home_(home), peer_bell_(home.shared.slot(peer).bell),
      peer_callers_(home.shared.callers(peer, home.shard)[home.self / 64]),
      memory_(home.shared, home.self, peer, home.kernel_copy) {
  pair_geometry geometry{};
  block_ = open_block(home, peer, geometry);
  cell_mask_ = geometry.cells() - 1;
  ring_bytes_ = geometry.ring_bytes;
  max_payload = ring_bytes_ / 4;

  // A rank's channel to itself reads the direction that it writes.
  const unsigned out = home.self > peer ? 1 : 0;
  const unsigned in = peer > home.self ? 1 : 0;
  auto& control = *reinterpret_cast<pair_control*>(block_.data());
  express_out_ = &control.express[out];
  express_in_ = &control.express[in];
  out_ = &control.directions[out];
  in_ = &control.directions[in];
  cells_out_ = reinterpret_cast<cell*>(block_.data() + geometry.cells_offset(out));
  cells_in_ = reinterpret_cast<cell*>(block_.data() + geometry.cells_offset(in));
  bytes_out_ = block_.data() + geometry.bytes_offset(out);
  bytes_in_ = block_.data() + geometry.bytes_offset(in);
  if (peer != home.self) {
    express_limit_ = express_limit_when_free_ = sizeof(express_slot::payload) + 1;
    outgoing_word = &out_->word;
    incoming_word = &in_->word;
  }
}

/// The position in the byte ring for a payload, which is never split at the ring's end.
inline std::uint32_t shm_channel::place(std::size_t size) const noexcept {
  const std::uint32_t left = ring_bytes_ - (written_.bytes & (ring_bytes_ - 1));
  return size <= left ? written_.bytes : written_.bytes + left;
}

inline bool shm_channel::has_room(std::uint32_t bytes_end) const noexcept {
  return written_.cells - freed_.cells <= cell_mask_ && bytes_end - freed_.bytes <= ring_bytes_;
}

[[gnu::noinline]] bool shm_channel::find_room(std::uint32_t bytes_end) noexcept {
  freed_ = out_->consumed.load(std::memory_order_acquire);
  was_full_ = !has_room(bytes_end);
  if (was_full_ && !out_->wants_room.load(std::memory_order_relaxed))
    home_.armed.store(false, std::memory_order_relaxed);
  return !was_full_;
}

std::byte* shm_channel::reserve(std::size_t size) noexcept {
  if (goes_express(size))
    return express_out_->payload.data();
  if (size <= cell_capacity) {
    if (!has_room(written_.bytes) && !find_room(written_.bytes)) [[unlikely]]
      return nullptr;
    return cells_out_[written_.cells & cell_mask_].payload.data();
  }
  const std::uint32_t start = place(size);
  const auto end = static_cast<std::uint32_t>(start + size);
  if (!has_room(end) && !find_room(end)) [[unlikely]]
    return nullptr;
  return bytes_out_ + (start & (ring_bytes_ - 1));
}

void shm_channel::commit(std::uint8_t kind, std::size_t size, frame_header header) noexcept {
  if (goes_express(size)) {
    express_limit_ = 0;
    express_counts_ ^= express_sent;
    express_out_->header = header;
    express_out_->label.store({static_cast<std::uint16_t>(written_.cells), kind,
                               static_cast<std::uint8_t>(size), express_counts_},
                              std::memory_order_release);
  } else {
    cell& target = cells_out_[written_.cells & cell_mask_];
    if (size > cell_capacity) {
      const std::uint32_t start = place(size);
      std::memcpy(target.payload.data(), &start, sizeof start);
      written_.bytes = static_cast<std::uint32_t>(start + round_up(size, line_bytes));
    }
    target.header = header;
    target.label.store(
        {stamp(written_.cells++), kind, express_counts_, static_cast<std::uint32_t>(size)},
        std::memory_order_release);
  }
  light_fence();
  if (!out_->polled.load(std::memory_order_relaxed)) [[unlikely]]
    call_peer();
}

[[gnu::noinline]] void shm_channel::call_peer() noexcept {
  const std::uint64_t bit = std::uint64_t{1} << (home_.self % 64);
  if ((peer_callers_.fetch_or(bit) & bit) == 0)
    peer_bell_.ring(home_.shard);
}

inline void shm_channel::note_receipt(std::uint8_t peer_counts) noexcept {
  if ((((peer_counts >> 1) ^ express_counts_) & express_sent) == 0)
    express_limit_ = express_limit_when_free_;
}

inline bool shm_channel::deliver_express(express_label label) {
  note_receipt(label.express_counts);
  const bool more = sink->on_frame(
      {&express_in_->header, express_in_->payload.data(), label.size, label.kind});
  // Only now, or an answer sent by the sink would free the slot while it is being read.
  express_counts_ ^= express_received;
  return more;
}

inline bool shm_channel::deliver_cell(cell_label label) {
  note_receipt(label.express_counts);
  const cell& source = next_cell();
  const std::byte* payload = source.payload.data();
  const bool in_byte_ring = label.size > cell_capacity;
  std::uint32_t bytes_end = read_.bytes;
  if (in_byte_ring) {
    std::uint32_t start = 0;
    std::memcpy(&start, payload, sizeof start);
    payload = bytes_in_ + (start & (ring_bytes_ - 1));
    bytes_end = static_cast<std::uint32_t>(start + round_up(label.size, line_bytes));
  }
  const bool more = sink->on_frame({&source.header, payload, label.size, label.kind});
  read_ = {read_.cells + 1, bytes_end};
  // Cells go back a quarter of the ring at a time, so that a full ring's two ends don't fight.
  if (in_byte_ring || (read_.cells & (cell_mask_ >> 2)) == 0)
    release_room();
  return more;
}

bool shm_channel::deliver() {
  // One lap at most, so that a flood starves no other channel.
  for (std::uint32_t budget = cell_mask_ + 1; budget > 0; --budget) {
    // In this order: a cell that was sent after an express frame never shows without it.
    const cell_label next = next_cell().label.load(std::memory_order_acquire);
    const express_label express = express_in_->label.load(std::memory_order_acquire);
    if (is_new(express.express_counts) &&
        express.cells_before == static_cast<std::uint16_t>(read_.cells)) {
      if (!deliver_express(express))
        return false;
    } else if (next.stamp != stamp(read_.cells)) {
      break;
    } else if (!deliver_cell(next)) {
      return false;
    }
  }
  return true;
}

void shm_channel::release_room() noexcept {
  in_->consumed.store(read_, std::memory_order_release);
  light_fence();
  if (in_->wants_room.load(std::memory_order_relaxed)) [[unlikely]] {
    in_->wants_room.store(false);
    peer_bell_.ring(home_.shard);
  }
}

bool shm_channel::ask_for_room() noexcept {
  return was_full_ && !out_->wants_room.exchange(true);
}

remote_memory shm_channel::expose(const std::byte* data, std::size_t bytes) {
  if (const auto place = home_.shared.locate(data, bytes))
    return {place->offset, place->block};
  return {reinterpret_cast<std::uint64_t>(data), {}};
}

} // namespace missive::shm
