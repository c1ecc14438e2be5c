#pragma once

#include "mpi_shim/datatypes/type_object.hpp"

namespace missive::mpi {

struct comm_object;

/// The next `bytes` of a buffer of packed data.
[[nodiscard]] std::byte* advance_packed(address_argument packed, std::int64_t size,
                                        integer_ref position, std::size_t bytes);

void pack(const buffer& data, address_argument packed, std::int64_t capacity, integer_ref position,
          const comm_object& comm);
void unpack(address_argument packed, std::int64_t size, integer_ref position, const buffer& data,
            const comm_object& comm);
[[nodiscard]] std::int64_t pack_size(std::int64_t count, const type_object& type,
                                     const comm_object& comm);

} // namespace missive::mpi
