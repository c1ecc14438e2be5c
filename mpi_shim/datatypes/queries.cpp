#include "mpi_shim/datatypes/queries.hpp"

namespace missive::mpi {
namespace {

const type_definition& without_large_counts(const type_object& type) {
  if (!type.definition->large_counts.empty())
    reject(MPI_ERR_TYPE,
           "datatype was made by a _c constructor, so only the _c form can decode it");
  return *type.definition;
}

int report_envelope(const type_definition& definition, integer_ref integers, integer_ref addresses,
                    integer_ref types) {
  integers = std::ssize(definition.integers);
  addresses = std::ssize(definition.addresses);
  types = std::ssize(definition.parts);
  return definition.combiner;
}

void check_room(const char* name, std::size_t room, std::size_t needed) {
  if (room < needed)
    reject(MPI_ERR_ARG, "{} is {}, but datatype needs {}", name, room, needed);
}

template <class Integer>
void report(const char* name, std::span<Integer> room, const auto& values) {
  check_room(name, room.size(), values.size());
  for (std::size_t index = 0; index < values.size(); ++index)
    room[index] = static_cast<Integer>(values[index]);
}

} // namespace

MPI_Datatype handle_for(const ref<type_definition>& part) {
  if (part->permanent_handle != MPI_DATATYPE_NULL)
    return part->permanent_handle;
  type_object& type = handle_table<type_object>::create(part);
  type.commit();
  return handle_of(type);
}

void type_free(const owned<type_object>& type) {
  free_annotated(type);
}

void type_get_extent(const type_object& type, integer_ref lower_bound, integer_ref extent) {
  lower_bound = type.layout.lower_bound();
  extent = type.layout.extent();
}

void type_get_true_extent(const type_object& type, integer_ref lower_bound, integer_ref extent) {
  lower_bound = type.layout.true_lower_bound();
  extent = type.layout.true_extent();
}

int type_get_envelope(const type_object& type, integer_ref integers, integer_ref addresses,
                      integer_ref types) {
  return report_envelope(without_large_counts(type), integers, addresses, types);
}

int type_get_envelope_c(const type_object& type, integer_ref integers, integer_ref addresses,
                        integer_ref large_counts, integer_ref types) {
  large_counts = std::ssize(type.definition->large_counts);
  return report_envelope(*type.definition, integers, addresses, types);
}

void type_get_contents(const type_object& type, std::span<int> integers,
                       std::span<MPI_Aint> addresses, std::span<MPI_Datatype> types) {
  without_large_counts(type);
  type_get_contents_c(type, integers, addresses, {}, types);
}

void type_get_contents_c(const type_object& type, std::span<int> integers,
                         std::span<MPI_Aint> addresses, std::span<MPI_Count> large_counts,
                         std::span<MPI_Datatype> types) {
  const type_definition& definition = *type.definition;
  if (definition.combiner == MPI_COMBINER_NAMED)
    reject(MPI_ERR_TYPE, "datatype is predefined, so it has no contents");
  report("max_integers", integers, definition.integers);
  report("max_addresses", addresses, definition.addresses);
  report("max_large_counts", large_counts, definition.large_counts);
  check_room("max_datatypes", types.size(), definition.parts.size());
  for (std::size_t index = 0; index < definition.parts.size(); ++index)
    types[index] = handle_for(definition.parts[index]);
}

std::int64_t get_count(const MPI_Status& status, const type_object& type) {
  const std::size_t bytes = abi::status_bytes(status);
  const std::size_t size = type.layout.size();
  if (size == 0)
    return bytes == 0 ? 0 : MPI_UNDEFINED;
  return bytes % size == 0 ? static_cast<std::int64_t>(bytes / size) : MPI_UNDEFINED;
}

std::int64_t get_elements(const MPI_Status& status, const type_object& type) {
  const std::optional<std::size_t> elements = type.layout.elements_in(abi::status_bytes(status));
  return elements ? static_cast<std::int64_t>(*elements) : MPI_UNDEFINED;
}

void status_set_elements(MPI_Status& status, const type_object& type, std::int64_t elements) {
  abi::set_status(status, type.layout.bytes_of_elements(static_cast<std::size_t>(elements)),
                  abi::status_cancelled(status));
}

} // namespace missive::mpi
