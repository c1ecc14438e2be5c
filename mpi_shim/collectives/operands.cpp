#include "mpi_shim/collectives/operands.hpp"

namespace missive::mpi {
namespace {

void check_list(list_argument list, int length) {
  if (!list.value && length != 0)
    reject_null(list.name);
}

collectives::integers checked_counts(list_argument counts, int length) {
  check_list(counts, length);
  for (int rank = 0; rank < length; ++rank)
    if (counts.value[rank] < 0) [[unlikely]]
      reject_negative_element({counts.value[rank], counts.name}, rank);
  return counts.value;
}

/// Displacements from `MPI_BOTTOM` are addresses themselves.
void check_block(address_argument address, std::int64_t count, std::int64_t displacement,
                 const datatype& type) {
  if (address.value != nullptr || displacement == 0)
    check_address(address, count, type);
}

} // namespace

collectives::integers to_counts(list_argument counts, const comm_object& comm) {
  return checked_counts(counts, comm.team->size());
}

blocks to_blocks(int length, address_argument address, list_argument counts,
                 list_argument displacements, type_argument type) {
  check_list(displacements, length);
  const blocks all = blocks::varying(address.value, checked_counts(counts, length),
                                     displacements.value, to_committed(type).layout);
  if (!is_ordinary(address.value))
    for (int rank = 0; rank < length; ++rank)
      check_block(address, all.counts[rank], all.displacements[rank], *all.type);
  return all;
}

mixed_blocks to_blocks(int length, address_argument address, list_argument counts,
                       list_argument displacements, argument<const MPI_Datatype*> types) {
  check_list(displacements, length);
  const collectives::integers lengths = checked_counts(counts, length);
  const std::span<const MPI_Datatype> handles = to_span(types, length);
  std::vector<const datatype*> layouts(handles.size());
  for (int rank = 0; rank < length; ++rank) {
    if (lengths[rank] != 0) {
      layouts[rank] = &to_committed({handles[rank], types.name}).layout;
      check_block(address, lengths[rank], displacements.value[rank], *layouts[rank]);
    }
  }
  const blocks all = blocks::mixed(address.value, lengths, displacements.value, layouts.data());
  return {all, std::move(layouts)};
}

} // namespace missive::mpi
