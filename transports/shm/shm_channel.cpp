#include "transports/shm/shm_channel.hpp"

#include "base/arithmetic.hpp"

#include <algorithm>

namespace missive::shm {
namespace {

/// How far ahead a writer claims cells, so that a stream doesn't wait for each line in turn.
constexpr std::uint32_t cells_ahead = 4;
/// The same for the ring of bytes. Longer copies use string instructions, which don't wait.
constexpr std::uint32_t most_bytes_ahead = 2048;
/// A copy this long hides the cache miss on the cell that comes after it.
constexpr std::size_t long_copy = 4096;
/// The express line helps only ranks that take turns. Once both have sent a small frame while
/// their slot was taken, it rests until this many more have arrived.
constexpr std::uint8_t express_rest = 32;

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

/// Where the first `length` consecutive bits are set, or 64. Always taking the lowest makes an
/// answer reuse the very lines of the message before it.
std::uint32_t lowest_run(std::uint64_t bits, std::size_t length) noexcept {
  for (std::size_t found = 1; found < length && bits != 0;) {
    const std::size_t step = std::min(found, length - found);
    bits &= bits >> step;
    found += step;
  }
  return static_cast<std::uint32_t>(std::countr_zero(bits));
}

std::uint32_t end_of(const payload_place& place) noexcept {
  return static_cast<std::uint32_t>(place.position + round_up(place.size, line_bytes));
}

} // namespace

shm_channel::shm_channel(const channel_home& home, peer_id peer)
    : home_(home), peer_bell_(home.shared.slot(peer).bell),
      peer_callers_(home.shared.callers(peer, home.shard)[home.self / 64]),
      memory_(home.shared, peer, home.kernel_copy) {
  pair_geometry geometry{};
  block_ = open_block(home, peer, geometry);
  cell_mask_ = geometry.cells() - 1;
  ring_bytes_ = geometry.ring_bytes;
  max_payload = ring_bytes_ / 4;

  const unsigned out = home.self > peer ? 1 : 0;
  const unsigned in = 1 - out;
  auto& control = *reinterpret_cast<pair_control*>(block_.data());
  express_out_ = &control.express[out];
  express_in_ = &control.express[in];
  out_ = &control.directions[out];
  in_ = &control.directions[in];
  cells_out_ = reinterpret_cast<cell*>(block_.data() + geometry.cells_offset(out));
  cells_in_ = reinterpret_cast<cell*>(block_.data() + geometry.cells_offset(in));
  bytes_out_ = block_.data() + geometry.bytes_offset(out);
  bytes_in_ = block_.data() + geometry.bytes_offset(in);
  shuttles_ = block_.data() + geometry.shuttles_offset();
  shuttle_shift_ = std::countr_zero(geometry.shuttle_bytes());
  shuttles_held_ = std::uint64_t{0xffff'ffff} << out * shuttle_count / 2;
  outgoing_word = &out_->word;
  incoming_word = &in_->word;
}

inline bool shm_channel::has_room(std::uint32_t bytes_end) const noexcept {
  return has_cell() && bytes_end - freed_.bytes <= ring_bytes_;
}

[[gnu::noinline]] bool shm_channel::find_room(std::uint32_t bytes_end) noexcept {
  freed_ = out_->consumed.load(std::memory_order_acquire);
  was_full_ = !has_room(bytes_end);
  if (was_full_ && !out_->wants_room.load(std::memory_order_relaxed))
    home_.armed.store(false, std::memory_order_relaxed);
  return !was_full_;
}

inline std::uint64_t shm_channel::shuttle_bits(const payload_place& place) const noexcept {
  return ~std::uint64_t{0} >> (shuttle_count - shuttles_for(place.size)) << place.shuttle;
}

/// Where the next frame's own `size` bytes go.
inline std::byte* shm_channel::slot_payload(std::size_t size) const noexcept {
  return size < express_limit_ ? express_out_->payload.data()
                               : cells_out_[written_.cells & cell_mask_].payload.data();
}

std::byte* shm_channel::reserve(std::size_t size) noexcept {
  if (size > cell::capacity)
    return reserve_elsewhere(size);
  if (!has_cell() && !find_room(written_.bytes)) [[unlikely]]
    return nullptr;
  return slot_payload(size);
}

[[gnu::noinline]] std::byte* shm_channel::reserve_elsewhere(std::size_t size) noexcept {
  if (size >= long_copy)
    prefetch_for_write(&cells_out_[written_.cells & cell_mask_]);
  reserved_ = {static_cast<std::uint32_t>(size), lowest_run(shuttles_held_, shuttles_for(size)),
               written_.bytes};
  if (reserved_.shuttle != payload_place::in_byte_ring)
    return has_cell() || find_room(written_.bytes) ? shuttle_data(reserved_) : nullptr;
  // A payload is never split at the ring's end.
  if (const std::uint32_t left = ring_bytes_ - (written_.bytes & (ring_bytes_ - 1)); size > left)
    reserved_.position += left;
  const std::uint32_t end = reserved_.position + reserved_.size;
  if (!has_room(end) && !find_room(end))
    return nullptr;
  return bytes_out_ + (reserved_.position & (ring_bytes_ - 1));
}

inline void shm_channel::publish(std::uint8_t kind, std::uint32_t size,
                                 frame_header header) noexcept {
  const auto write = [&](auto& slot) {
    slot.header = header;
    slot.published.store(frame_label(written_.cells, kind, size, express_counts_).word(),
                         std::memory_order_release);
  };
  if (size < express_limit_) {
    express_limit_ = 0;
    express_counts_ ^= express_sent;
    write(*express_out_);
  } else {
    write(cells_out_[written_.cells & cell_mask_]);
    ++written_.cells;
    if (size != elsewhere)
      prefetch_for_write(&cells_out_[(written_.cells + cells_ahead) & cell_mask_]);
    spoke_out_of_turn_ |= size <= express_slot::capacity && express_rest_ == 0;
  }
  light_fence();
  if (!out_->polled.load(std::memory_order_relaxed)) [[unlikely]]
    call_peer();
}

void shm_channel::commit(std::uint8_t kind, std::size_t size, frame_header header) noexcept {
  if (size > cell::capacity)
    commit_elsewhere(kind, header);
  else
    publish(kind, static_cast<std::uint32_t>(size), header);
}

[[gnu::flatten]] bool shm_channel::try_send(std::uint8_t kind, frame_header header,
                                            const std::byte* payload, std::size_t size) noexcept {
  // Set apart so that the commonest frames take a path with no calls and no saved registers.
  if (size <= 16 && has_cell()) [[likely]]
    return reserve_and_commit(*this, kind, header, payload, size);
  return try_send_any(kind, header, payload, size);
}

[[gnu::noinline]] bool shm_channel::try_send_any(std::uint8_t kind, frame_header header,
                                                 const std::byte* payload,
                                                 std::size_t size) noexcept {
  return reserve_and_commit(*this, kind, header, payload, size);
}

[[gnu::noinline]] void shm_channel::commit_elsewhere(std::uint8_t kind,
                                                     frame_header header) noexcept {
  if (reserved_.shuttle == payload_place::in_byte_ring)
    written_.bytes = end_of(reserved_);
  else
    shuttles_held_ &= ~shuttle_bits(reserved_);
  std::memcpy(slot_payload(elsewhere), &reserved_, sizeof reserved_);
  publish(kind, elsewhere, header);
  // Traffic that goes one way runs out of shuttles, and the ring's lines lie in the reader's cache.
  if (reserved_.shuttle == payload_place::in_byte_ring && reserved_.size <= most_bytes_ahead &&
      has_room(written_.bytes + reserved_.size))
    for (std::uint32_t ahead = 0; ahead < reserved_.size; ahead += line_bytes)
      prefetch_for_write(bytes_out_ + ((written_.bytes + ahead) & (ring_bytes_ - 1)));
}

[[gnu::noinline]] void shm_channel::call_peer() noexcept {
  const std::uint64_t bit = std::uint64_t{1} << (home_.self % 64);
  if ((peer_callers_.fetch_or(bit) & bit) == 0)
    peer_bell_.ring(home_.shard);
}

template <class Slot>
inline bool shm_channel::deliver_frame(frame_label label, const Slot& slot) {
  if (std::is_same_v<Slot, cell> && label.size() <= express_slot::capacity && spoke_out_of_turn_) {
    spoke_out_of_turn_ = false;
    express_rest_ = express_rest;
    express_limit_ = 0;
  }
  if ((((label.express_counts() >> 1) ^ express_counts_) & express_sent) == 0 &&
      (express_rest_ == 0 || --express_rest_ == 0))
    express_limit_ = express_slot::capacity + 1;
  if (label.size() == elsewhere)
    return deliver_from_elsewhere(label.kind(), slot.header, slot.payload.data());
  return sink->on_frame(label.kind(), slot.header, slot.payload.data(), label.size());
}

[[gnu::noinline]] bool shm_channel::deliver_from_elsewhere(std::uint8_t kind, frame_header header,
                                                           const std::byte* payload) {
  payload_place place{};
  std::memcpy(&place, payload, sizeof place);
  const bool in_byte_ring = place.shuttle == payload_place::in_byte_ring;
  const std::byte* const data =
      in_byte_ring ? bytes_in_ + (place.position & (ring_bytes_ - 1)) : shuttle_data(place);
  if (place.size >= long_copy)
    __builtin_prefetch(&cells_in_[(read_.cells + 1) & cell_mask_]);
  const bool more = sink->on_frame(kind, header, data, place.size);
  if (in_byte_ring) {
    read_.bytes = end_of(place);
    release_room();
  } else {
    shuttles_held_ |= shuttle_bits(place);
  }
  return more;
}

bool shm_channel::deliver() {
  bool more = true;
  // One lap at most, so that a flood starves no other channel.
  for (std::uint32_t budget = cell_mask_ + 1; more && budget > 0; --budget) {
    // In this order: a cell that was sent after an express frame never shows without it.
    const cell& next = next_cell();
    const frame_label in_cell = next.label();
    const frame_label express = express_in_->label();
    if (is_new(express) && express.follows(read_.cells)) {
      more = deliver_frame(express, *express_in_);
      // Only now, or an answer sent by the sink would free the slot while it is being read.
      express_counts_ ^= express_received;
    } else if (in_cell.follows(read_.cells)) {
      more = deliver_frame(in_cell, next);
      // Cells go back a quarter of the ring at a time, so that a full ring's ends don't fight.
      if ((++read_.cells & (cell_mask_ >> 2)) == 0)
        release_room();
    } else {
      break;
    }
  }
  return more;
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
  return home_.shared.buffers()
      .locate(data, bytes)
      .value_or(remote_memory{reinterpret_cast<std::uint64_t>(data), {}});
}

} // namespace missive::shm
