#include "runtime/collectives/slot_plans.hpp"

#include <array>

namespace missive::collectives {

// The brackets are those of allreduce_by_doubling. A chunk at a time, the partial results wait on a
// stack, and the corner that completes a subcube merges the top two.
void slot_plan<allreduce>::reduce_all(const slot_turn& turn) const noexcept {
  constexpr std::size_t longest_chunk = 1024;
  // Slots serve one host, whose processes number fewer than 2^22.
  constexpr std::size_t deepest = 24;
  alignas(pool_alignment) std::array<std::byte, longest_chunk * deepest> room;
  std::array<const std::byte*, deepest> stack;
  const hypercube cube(turn.size());

  for (std::size_t offset = 0; offset < length; offset += longest_chunk) {
    const std::size_t bytes = std::min(longest_chunk, length - offset);
    std::size_t height = 0;
    const auto merge = [&] {
      --height;
      std::byte* const out = height == 1 ? output_ + offset : room.data() + (bytes * (height - 2));
      apply(out, stack[height - 1], stack[height], bytes);
      stack[height - 1] = out;
    };
    for (int corner = 0; corner < cube.corners(); ++corner) {
      const int first = cube.first_on(corner);
      stack[height++] = turn.data_of(first) + offset;
      if (first != cube.host_of(corner)) {
        stack[height++] = turn.data_of(first + 1) + offset;
        merge();
      }
      for (int bits = corner; bits % 2 == 1; bits /= 2)
        merge();
    }
  }
}

void slot_plan<allgather>::write(const slot_turn& turn, byte_range piece) const {
  const buffer block = own_ ? own_.data() : incoming(turn.rank());
  block.pack(piece.first, turn.own_data(), piece.count);
}

void slot_plan<allgather>::copy_own(int rank) const {
  if (own_)
    copy(incoming(rank), own_.data());
}

void slot_plan<allgather>::read(const slot_turn& turn, byte_range piece) const {
  for (int source = 0; source < turn.size(); ++source)
    if (source != turn.rank())
      incoming(source).unpack(piece.first, turn.data_of(source), piece.count);
}

void slot_plan<alltoall>::write(const slot_turn& turn, byte_range piece) const {
  for (int stream = 0; stream < turn.size() - 1; ++stream)
    outgoing_(around(turn.rank(), stream + 1, turn.size()))
        .pack(piece.first, turn.own_data() + (piece.count * stream), piece.count);
}

void slot_plan<alltoall>::copy_own(int rank) const {
  if (&outgoing_ != &incoming)
    copy(incoming(rank), outgoing_(rank));
}

void slot_plan<alltoall>::read(const slot_turn& turn, byte_range piece) const {
  for (int stream = 0; stream < turn.size() - 1; ++stream) {
    const int source = around(turn.rank(), turn.size() - 1 - stream, turn.size());
    incoming(source).unpack(piece.first, turn.data_of(source) + (piece.count * stream),
                            piece.count);
  }
}

} // namespace missive::collectives
