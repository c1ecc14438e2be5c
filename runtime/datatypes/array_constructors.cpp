#include "runtime/datatypes/constructors.hpp"

#include "runtime/datatypes/checked.hpp"

#include <algorithm>
#include <array>
#include <vector>

namespace missive {
namespace {

/// The indices chosen along one dimension: from `first` on, `blocks` blocks that start `period`
/// apart, and then what is left of one more.
struct selection {
  std::int64_t size;
  std::int64_t first = 0;
  std::int64_t block_length = 0;
  std::int64_t blocks = 1;
  std::int64_t period = 0;
  std::int64_t last_length = 0;
};

/// One whole dimension of `row`s, of which only the chosen ones hold data.
datatype_ref select(const selection& chosen, const datatype& row) {
  const std::int64_t extent = checked::multiply(chosen.size, row.extent());
  const datatype_ref whole = make_vector(chosen.blocks, chosen.block_length, chosen.period, row);
  const std::int64_t last =
      chosen.last_length == 0 ? 0 : chosen.first + chosen.blocks * chosen.period;
  const datatype_ref placed =
      make_struct({1, chosen.last_length}, {chosen.first * row.extent(), last * row.extent()},
                  std::array{whole.get(), &row});
  return make_resized(*placed, 0, extent);
}

datatype_ref select_all(std::vector<selection> dimensions, array_order order, const datatype& old) {
  if (dimensions.empty())
    fail(errc::invalid_argument, "the number of dimensions is 0, but must be positive");
  if (order == array_order::c)
    std::ranges::reverse(dimensions);
  datatype_ref result(&old);
  for (const selection& chosen : dimensions)
    result = select(chosen, *result);
  return result;
}

void require_within(std::string_view argument, std::size_t dimension, std::int64_t value,
                    std::int64_t lowest, std::int64_t highest = INT64_MAX) {
  if (value < lowest || value > highest)
    fail(errc::invalid_argument, "{} is {} in dimension {}, but must be at {} {}", argument, value,
         dimension, value < lowest ? "least" : "most", value < lowest ? lowest : highest);
}

std::int64_t block_length_of(const distributed_dimension& dealt, std::size_t dimension) {
  const std::int64_t even_share = (dealt.size - 1) / dealt.processes + 1;
  if (dealt.kind == distribution::none) {
    require_within("processes of an undistributed dimension", dimension, dealt.processes, 1, 1);
    return dealt.size;
  }
  const std::int64_t shortest = dealt.kind == distribution::block ? even_share : 1;
  const std::int64_t length = dealt.block_length.value_or(shortest);
  require_within("block_length", dimension, length, shortest);
  return length;
}

/// Every distribution is cyclic, with blocks of some length.
selection deal(const distributed_dimension& dealt, std::int64_t length, std::int64_t coordinate) {
  const std::int64_t full_blocks = dealt.size / length;
  if (coordinate > full_blocks)
    return {.size = dealt.size};
  const std::int64_t rounds = full_blocks / dealt.processes;
  const std::int64_t next_in_turn = full_blocks % dealt.processes;
  return {.size = dealt.size,
          .first = coordinate * length,
          .block_length = length,
          .blocks = rounds + (coordinate < next_in_turn ? 1 : 0),
          .period = rounds == 0 ? 0 : length * dealt.processes,
          .last_length = coordinate == next_in_turn ? dealt.size % length : 0};
}

} // namespace

datatype_ref make_subarray(integer_list sizes, integer_list subsizes, integer_list starts,
                           array_order order, const datatype& old) {
  checked::same_length("subsizes", subsizes.size(), "sizes", sizes.size());
  checked::same_length("starts", starts.size(), "sizes", sizes.size());
  std::vector<selection> dimensions;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    require_within("sizes", i, sizes[i], 1);
    // The standard wants at least 1, but programs give a process with no share a subsize of 0.
    require_within("subsizes", i, subsizes[i], 0, sizes[i]);
    require_within("starts", i, starts[i], 0, sizes[i] - subsizes[i]);
    dimensions.push_back({.size = sizes[i], .first = starts[i], .block_length = subsizes[i]});
  }
  return select_all(std::move(dimensions), order, old);
}

datatype_ref make_darray(std::int64_t processes, std::int64_t rank,
                         std::span<const distributed_dimension> dimensions, array_order order,
                         const datatype& old) {
  if (rank < 0 || rank >= processes)
    fail(errc::invalid_argument, "rank is {}, but there are {} processes", rank, processes);
  std::vector<selection> chosen(dimensions.size(), {.size = 0});
  std::int64_t grid = 1;
  for (std::size_t i = dimensions.size(); i-- > 0;) {
    const distributed_dimension& dealt = dimensions[i];
    require_within("size", i, dealt.size, 1);
    require_within("processes", i, dealt.processes, 1);
    chosen[i] = deal(dealt, block_length_of(dealt, i), rank / grid % dealt.processes);
    grid = checked::multiply(grid, dealt.processes);
  }
  if (grid != processes)
    fail(errc::invalid_argument, "processes is {}, but the grid has {}", processes, grid);
  return select_all(std::move(chosen), order, old);
}

} // namespace missive
