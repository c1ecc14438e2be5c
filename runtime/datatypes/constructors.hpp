#pragma once

#include "runtime/datatypes/datatype.hpp"

#include <cstdint>
#include <span>
#include <vector>

// Counts are signed so that a negative one is reported by name. Strides and displacements count
// extents of the old type, or bytes where the function's name has an `h` and in a struct.
// Each function throws `missive::error`. The new type keeps its old types alive, so those must
// have come from these functions.

namespace missive {

using integer_list = std::span<const std::int64_t>;
/// A list that the new type keeps.
using integer_vector = std::vector<std::int64_t>;

[[nodiscard]] datatype_ref make_scalar(scalar kind);
/// `struct { value; index; }` with C's padding, for `minloc` and `maxloc`.
[[nodiscard]] datatype_ref make_value_index(scalar value, scalar index);
/// Empty types that fix a bound of the struct that holds them.
[[nodiscard]] datatype_ref make_lower_bound_marker();
[[nodiscard]] datatype_ref make_upper_bound_marker();

[[nodiscard]] datatype_ref make_contiguous(std::int64_t count, const datatype& old);
[[nodiscard]] datatype_ref make_vector(std::int64_t count, std::int64_t block_length,
                                       std::int64_t stride, const datatype& old);
[[nodiscard]] datatype_ref make_hvector(std::int64_t count, std::int64_t block_length,
                                        std::int64_t stride, const datatype& old);
[[nodiscard]] datatype_ref make_indexed(integer_vector block_lengths, integer_vector displacements,
                                        const datatype& old);
[[nodiscard]] datatype_ref make_hindexed(integer_vector block_lengths, integer_vector displacements,
                                         const datatype& old);
[[nodiscard]] datatype_ref make_indexed_block(std::int64_t block_length,
                                              integer_vector displacements, const datatype& old);
[[nodiscard]] datatype_ref make_hindexed_block(std::int64_t block_length,
                                               integer_vector displacements, const datatype& old);
/// Pads the extent to the strictest alignment among the members, unless its end is explicit.
[[nodiscard]] datatype_ref make_struct(integer_vector block_lengths, integer_vector displacements,
                                       std::span<const datatype* const> types);
[[nodiscard]] datatype_ref make_resized(const datatype& old, std::int64_t lower_bound,
                                        std::int64_t extent);

/// In `c` order the last dimension varies fastest; in `fortran` order the first does.
enum class array_order : std::uint8_t { c, fortran };

[[nodiscard]] datatype_ref make_subarray(integer_list sizes, integer_list subsizes,
                                         integer_list starts, array_order order,
                                         const datatype& old);

enum class distribution : std::uint8_t { none, block, cyclic };

/// How one dimension of an array is dealt to one dimension of a grid of processes.
struct distributed_dimension {
  std::int64_t size;
  distribution kind;
  /// Without one, `block` shares the dimension evenly and `cyclic` deals single elements.
  std::optional<std::int64_t> block_length;
  std::int64_t processes;
};

/// The share of process `rank` among `processes`. The grid is always numbered in C order.
[[nodiscard]] datatype_ref make_darray(std::int64_t processes, std::int64_t rank,
                                       std::span<const distributed_dimension> dimensions,
                                       array_order order, const datatype& old);

} // namespace missive
