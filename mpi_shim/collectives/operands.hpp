#pragma once

// The conversions of a collective's buffers. An empty result means "in place".

#include "mpi_shim/communicators/comm_object.hpp"
#include "mpi_shim/datatypes/type_object.hpp"
#include "runtime/collectives/operands.hpp"

namespace missive::mpi {

using collectives::array;
using collectives::blocks;
using list_argument = argument<collectives::integers>;

/// Blocks that each have a datatype of their own.
struct mixed_blocks : blocks {
  /// What `types` points to.
  std::vector<const datatype*> layouts;
};

// Inline, as a result that went through memory would be read in wider loads than wrote it.

[[nodiscard, gnu::always_inline]] inline array
to_array(address_argument address, integer_argument count, type_argument type) {
  const std::int64_t elements = to_length(count);
  // Programs pass no type with no data, and other libraries let them.
  if (elements == 0 && type.value == MPI_DATATYPE_NULL) [[unlikely]]
    type.value = MPI_BYTE;
  const datatype& layout = to_committed(type).layout;
  check_address(address, elements, layout);
  return {address.value, static_cast<std::size_t>(elements), &layout};
}

[[nodiscard, gnu::always_inline]] inline array to_array_or_in_place(address_argument address,
                                                                    integer_argument count,
                                                                    type_argument type,
                                                                    bool in_place_allowed) {
  return in_place_allowed && address.value == MPI_IN_PLACE ? array{}
                                                           : to_array(address, count, type);
}

/// One count for each rank of the local group.
[[nodiscard]] collectives::integers to_counts(list_argument counts, const comm_object& comm);

// Each of these describes `length` blocks.

[[nodiscard, gnu::always_inline]] inline blocks
to_blocks(int /*length*/, address_argument address, integer_argument count, type_argument type) {
  const array first = to_array(address, count, type);
  return blocks::regular(first.address, first.count, *first.type);
}
[[nodiscard]] blocks to_blocks(int length, address_argument address, list_argument counts,
                               list_argument displacements, type_argument type);
[[nodiscard]] mixed_blocks to_blocks(int length, address_argument address, list_argument counts,
                                     list_argument displacements,
                                     argument<const MPI_Datatype*> types);

template <class... Operands>
[[nodiscard]] auto to_blocks_or_in_place(const comm_object& comm, address_argument address,
                                         Operands... operands) {
  using result = decltype(to_blocks(comm.peers, address, operands...));
  return address.value == MPI_IN_PLACE && !comm.is_inter()
             ? result{}
             : to_blocks(comm.peers, address, operands...);
}

} // namespace missive::mpi
