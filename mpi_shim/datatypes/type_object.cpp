#include "mpi_shim/datatypes/type_object.hpp"

#include "base/settings.hpp"

namespace missive::mpi {

// A chain of duplicates can be any length, so it is taken apart without recursion.
type_definition::~type_definition() {
  while (!parts.empty()) {
    const ref<type_definition> last = std::move(parts.back());
    parts.pop_back();
    if (last->use_count() == 1)
      for (ref<type_definition>& part : std::exchange(last->parts, {}))
        parts.push_back(std::move(part));
  }
}

void type_object::commit() {
  if (committed)
    return;
  is_checked = process_settings().check != 0;
  if (layout.is_dense() && !is_checked && layout.true_lower_bound() == 0 &&
      layout.size() <= INT_MAX)
    plain_size = static_cast<std::uint32_t>(layout.size());
  committed = true;
}

void type_object::prepare_for_data(const char* argument_name) const {
  if (!committed)
    reject(MPI_ERR_TYPE, "{} is not committed; call MPI_Type_commit first", argument_name);
  if (!layout.is_dense() || is_checked)
    layout.commit();
}

std::vector<type_object*> to_types(argument<const MPI_Datatype*> handles, std::int64_t count) {
  std::vector<type_object*> types;
  types.reserve(static_cast<std::size_t>(count));
  for (const MPI_Datatype handle : to_span(handles, count)) {
    type_object* const type = handle_table<type_object>::find(handle);
    types.push_back(type != nullptr
                        ? type
                        : &to_object<type_object>(
                              {handle, format("{}[{}]", handles.name, types.size()).c_str()}));
  }
  return types;
}

void check_special_address(address_argument address, std::int64_t count, const datatype& type) {
  if (count == 0 || type.size() == 0)
    return;
  if (address.value == MPI_IN_PLACE)
    reject(MPI_ERR_BUFFER, "{} is MPI_IN_PLACE, which is not allowed here", address.name);
  if (type.true_lower_bound() == 0)
    reject(MPI_ERR_BUFFER, "{} is a null pointer, but should hold {} elements", address.name,
           count);
}

buffer to_buffer(address_argument address, integer_argument count, type_argument type) {
  const std::int64_t elements = to_length(count);
  // Programs pass no type with no data, and other libraries let them.
  if (elements == 0 && type.value == MPI_DATATYPE_NULL)
    return {};
  const type_object& object = to_committed(type);
  check_address(address, elements, object.layout);
  if (object.plain_size != 0 && elements <= INT_MAX) [[likely]]
    return make_buffer(address.value, static_cast<std::size_t>(elements) * object.plain_size);
  const buffer data = make_buffer(address.value, static_cast<std::size_t>(elements), object.layout);
  if (object.is_checked && data.bytes != 0) [[unlikely]]
    return {displace(address.value, 0), data.bytes, &object.layout};
  return data;
}

} // namespace missive::mpi
