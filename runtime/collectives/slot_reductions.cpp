#include "runtime/collectives/slot_reductions.hpp"

#include "runtime/collectives/algorithms.hpp"

#include <array>

namespace missive::collectives {
namespace {

/// Partial results of this size stay in the first-level cache.
constexpr std::size_t chunk_bytes = 1024;

} // namespace

// A chunk at a time, the partial results wait on a stack, and the corner that completes a subcube
// merges the top two. Only the last merge writes to `out`, which may be an operand.
template <class Operand>
void slot_reduction::reduce_over_cube(std::byte* out, std::size_t bytes, int ranks,
                                      const Operand& operand) const noexcept {
  // Slots serve one host, whose processes number fewer than 2^22.
  constexpr std::size_t deepest = 24;
  alignas(pool_alignment) std::array<std::byte, chunk_bytes * deepest> room;
  std::array<const std::byte*, deepest> stack;
  const hypercube cube(ranks);

  for (std::size_t offset = 0; offset < bytes; offset += chunk_bytes) {
    const std::size_t part = std::min(chunk_bytes, bytes - offset);
    std::size_t height = 0;
    int merges_left = ranks - 1;
    const auto merge = [&] {
      --height;
      std::byte* const merged =
          --merges_left == 0 ? out + offset : room.data() + (part * (height - 1));
      apply(merged, stack[height - 1], stack[height], part);
      stack[height - 1] = merged;
    };
    for (int corner = 0; corner < cube.corners(); ++corner) {
      const int first = cube.first_on(corner);
      stack[height++] = operand(first) + offset;
      if (first != cube.host_of(corner)) {
        stack[height++] = operand(first + 1) + offset;
        merge();
      }
      for (int bits = corner; bits % 2 == 1; bits /= 2)
        merge();
    }
  }
}

void slot_plan<allreduce>::reduce_all(const slot_turn& turn) const noexcept {
  reduce_over_cube(output_, length, ranks_, [&](int rank) { return turn.data_of(rank); });
}

slot_plan<reduce_scatter>::slot_plan(const reduce_scatter& call, const slot_sizes& sizes)
    : slot_reduction(call, sizes.piece_for_each), call_(call),
      streams_(static_cast<std::size_t>(sizes.ranks) - 1) {
  std::size_t total = 0;
  std::size_t longest = 0;
  for (int rank = 0; rank < sizes.ranks; ++rank) {
    if (rank == sizes.own_rank)
      own_start_ = total;
    total += bytes_of(rank);
    longest = std::max(longest, bytes_of(rank));
  }
  length = longest;
  is_in_pairs_ = scatters_in_pairs(sizes.ranks, total);
  fits_ = op_.kernel() != nullptr && length != 0 && length <= sizes.longest_for_each;
}

void slot_plan<reduce_scatter>::write(const slot_turn& turn, byte_range piece) const noexcept {
  std::byte* place = turn.own_data();
  const std::byte* part = input_;
  for (int target = 0; target < turn.size(); part += bytes_of(target++)) {
    if (target == turn.rank())
      continue;
    make_buffer(part, bytes_of(target))
        .pack(piece.first, place, part_of(bytes_of(target), piece.first));
    place += slot_sizes::stride_for(piece.count);
  }
}

// In place, a piece of the result overwrites only input that has been published or used, or that
// lies in the same chunk.
errc slot_plan<reduce_scatter>::read(const slot_turn& turn, byte_range piece) const noexcept {
  const std::size_t stride = slot_sizes::stride_for(piece.count);
  const std::size_t bytes = part_of(bytes_of(turn.rank()), piece.first);
  const bool is_shifted = input_ == output_ && own_start_ != 0;
  const std::size_t step = is_shifted || turn.size() > 2 ? chunk_bytes : bytes;
  alignas(pool_alignment) std::array<std::byte, chunk_bytes> aside;

  for (std::size_t offset = 0; offset < bytes; offset += step) {
    const std::size_t part = std::min(step, bytes - offset);
    const auto operand = [&](int source) {
      return source == turn.rank()
                 ? input_ + own_start_ + piece.first + offset
                 : turn.data_of(source) + (stride * turn.own_stream_of(source)) + offset;
    };
    std::byte* const result = output_ + piece.first + offset;
    std::byte* const out = is_shifted ? aside.data() : result;
    if (is_in_pairs_) {
      for (int distance = 1; distance < turn.size(); ++distance)
        apply(out, operand(around(turn.rank(), turn.size() - distance, turn.size())),
              distance == 1 ? operand(turn.rank()) : out, part);
    } else {
      reduce_over_cube(out, part, turn.size(), operand);
    }
    if (is_shifted)
      std::memcpy(result, out, part);
  }
  return errc::ok;
}

} // namespace missive::collectives
