#pragma once

#include "mpi_shim/datatypes/type_object.hpp"
#include "runtime/files/conversion.hpp"

#include <memory>

namespace missive::mpi {

struct typed_array {
  collectives::array memory;
  const type_object& type;
};

[[nodiscard]] typed_array to_typed_array(address_argument address, integer_argument count,
                                         type_argument type);

/// Takes the datatype, and then the other parameters of a conversion function in their order.
using conversion_callback = callback<int, void*, std::int64_t, void*, MPI_Offset, void*>;
/// Takes the datatype, where to put its extent, and the extra state.
using extent_callback = callback<int, MPI_Aint*, void*>;

template <class Count>
[[nodiscard]] conversion_callback
to_conversion_callback(int (*function)(void*, MPI_Datatype, Count, void*, MPI_Offset, void*)) {
  return {function, [](void (*target)(), abi::handle_bits type, void* memory, std::int64_t count,
                       void* file, MPI_Offset position, void* extra_state) {
            if (!std::in_range<Count>(count))
              return int{MPI_ERR_VALUE_TOO_LARGE};
            return reinterpret_cast<decltype(function)>(target)(
                memory, abi::to_handle<MPI_Datatype>(type), static_cast<Count>(count), file,
                position, extra_state);
          }};
}

/// How a file stores values. Each lasts for ever.
struct representation {
  enum class family : std::uint8_t { native, external32, registered };

  /// Where the items of `type` lie in such a file.
  [[nodiscard]] datatype_ref layout_of(const type_definition& type) const;
  [[nodiscard]] ref<const files::signature> signature_of(const type_definition& type) const;
  /// Null if the bytes stay as they are.
  [[nodiscard]] std::unique_ptr<const files::converter> converter_for(const typed_array& data,
                                                                      bool writes) const;

  std::string name;
  family kind = family::native;
  conversion_callback on_read = {};
  conversion_callback on_write = {};
  extent_callback on_extent = {};
  void* extra_state = nullptr;
};

/// Throws `MPI_ERR_UNSUPPORTED_DATAREP` if there is none.
[[nodiscard]] const representation& find_representation(std::string_view name);

void register_datarep(std::string_view name, conversion_callback on_read,
                      conversion_callback on_write, extent_callback on_extent, void* extra_state);

} // namespace missive::mpi
