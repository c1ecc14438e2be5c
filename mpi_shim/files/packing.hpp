#pragma once

#include "mpi_shim/files/representations.hpp"

namespace missive::mpi {

void pack_external(std::string_view datarep, const typed_array& data, address_argument packed,
                   std::int64_t capacity, integer_ref position);
void unpack_external(std::string_view datarep, address_argument packed, std::int64_t size,
                     integer_ref position, const typed_array& data);
[[nodiscard]] std::int64_t pack_external_size(std::string_view datarep, std::int64_t count,
                                              const type_object& type);

} // namespace missive::mpi
