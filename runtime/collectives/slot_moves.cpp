#include "runtime/collectives/slot_moves.hpp"

#include <cstring>

namespace missive::collectives {
namespace {

errc fit_of(std::size_t sent_bytes, const buffer& room) noexcept {
  return sent_bytes > room.bytes ? errc::truncated : errc::ok;
}

errc copy_block(const buffer& to, const buffer& from) noexcept {
  copy(to, from);
  return fit_of(from.bytes, to);
}

/// Takes the piece at `offset` of a block of `sent_bytes`, as far as there is room for it.
errc unpack_piece(const slot_streams& plan, const buffer& to, std::size_t sent_bytes,
                  std::size_t offset, const std::byte* piece) noexcept {
  to.unpack(offset, piece, plan.part_of(std::min(sent_bytes, to.bytes), offset));
  return fit_of(sent_bytes, to);
}

/// Regular blocks that don't match this rank's own are left to messages. So are long blocks: all
/// ranks know of regular ones, but one whose blocks vary has to tell the others.
bool admit(slot_streams& plan, const blocks& incoming, std::size_t most_bytes) {
  plan.is_uniform = incoming.is_regular();
  if (plan.is_uniform)
    return plan.length != 0 && plan.length <= most_bytes && incoming(0).bytes == plan.length;
  if (plan.length > most_bytes)
    plan.length = slot_turn::refusal;
  return true;
}

} // namespace

void slot_plan<broadcast>::write(const slot_turn& turn, byte_range piece) const {
  if (turn.rank() == call_.root)
    call_.data.data().pack(piece.first, turn.own_data(), piece.count);
}

errc slot_plan<broadcast>::read(const slot_turn& turn, byte_range piece) const {
  if (turn.rank() != call_.root)
    call_.data.data().unpack(piece.first, turn.data_of(call_.root), piece.count);
  return errc::ok;
}

slot_plan<allgather>::slot_plan(const allgather& call, const slot_sizes& sizes)
    : slot_streams{0, sizes.piece_for_all}, all_(call.all), own_(call.own_block(sizes.own_rank)) {
  length = own_.bytes;
  // With several readers, the copy into the slot is a small part of the work.
  fits_ = admit(*this, all_, sizes.ranks == 2 ? sizes.longest_for_each : slot_turn::refusal - 1);
}

void slot_plan<allgather>::write(const slot_turn& turn, byte_range piece) const {
  own_.pack(piece.first, turn.own_data(), piece.count);
}

errc slot_plan<allgather>::copy_own(int rank) const {
  return copy_block(all_(rank), own_);
}

errc slot_plan<allgather>::read(const slot_turn& turn, byte_range piece) const {
  errc outcome = errc::ok;
  for (int source = 0; source < turn.size(); ++source) {
    if (source == turn.rank())
      continue;
    const std::size_t sent_bytes = length_of(turn, source);
    const std::byte* const slot = turn.data_of(source, part_of(sent_bytes, piece.first));
    outcome = std::max(outcome, unpack_piece(*this, all_(source), sent_bytes, piece.first, slot));
  }
  return outcome;
}

slot_plan<alltoall>::slot_plan(const alltoall& call, const slot_sizes& sizes)
    : slot_streams{0, sizes.piece_for_each}, outgoing_(call.sent()), incoming_(call.incoming),
      streams_(static_cast<std::size_t>(sizes.ranks) - 1) {
  if (outgoing_.is_regular())
    length = outgoing_(0).bytes;
  for (int target = 0; !outgoing_.is_regular() && target < sizes.ranks; ++target)
    if (target != sizes.own_rank)
      length = std::max(length, outgoing_(target).bytes);
  fits_ = admit(*this, incoming_, sizes.longest_for_each);
}

void slot_plan<alltoall>::write(const slot_turn& turn, byte_range piece) const {
  const std::size_t step = stride(piece.count);
  std::byte* place = turn.own_data();
  for (int target = 0; target < turn.size(); ++target) {
    if (target == turn.rank())
      continue;
    const buffer block = outgoing_(target);
    block.pack(piece.first, place, part_of(block.bytes, piece.first));
    place += step;
    if (!is_uniform)
      std::memcpy(place - sizeof block.bytes, &block.bytes, sizeof block.bytes);
  }
}

errc slot_plan<alltoall>::copy_own(int rank) const {
  return copy_block(incoming_(rank), outgoing_(rank));
}

errc slot_plan<alltoall>::read(const slot_turn& turn, byte_range piece) const {
  errc outcome = errc::ok;
  for (int source = 0; source < turn.size(); ++source) {
    if (source == turn.rank())
      continue;
    std::size_t sent_bytes = length_of(turn, source);
    const std::size_t step = stride(part_of(sent_bytes, piece.first));
    const std::byte* const place =
        turn.data_of(source, step * streams_) + (step * turn.own_stream_of(source));
    if (!is_uniform)
      std::memcpy(&sent_bytes, place + step - sizeof sent_bytes, sizeof sent_bytes);
    outcome =
        std::max(outcome, unpack_piece(*this, incoming_(source), sent_bytes, piece.first, place));
  }
  return outcome;
}

} // namespace missive::collectives
