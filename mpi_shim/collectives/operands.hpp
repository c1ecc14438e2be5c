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

[[nodiscard]] array to_array(address_argument address, integer_argument count, type_argument type);
[[nodiscard]] array to_array_or_in_place(address_argument address, integer_argument count,
                                         type_argument type, bool in_place_allowed);

/// One count for each rank of the local group.
[[nodiscard]] collectives::integers to_counts(list_argument counts, const comm_object& comm);

// Each of these describes `length` blocks.

[[nodiscard]] blocks to_blocks(int length, address_argument address, integer_argument count,
                               type_argument type);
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
