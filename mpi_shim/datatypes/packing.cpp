#include "mpi_shim/datatypes/packing.hpp"

#include "runtime/device/local.hpp"

namespace missive::mpi {

std::byte* advance_packed(address_argument packed, std::int64_t size, integer_ref position,
                          std::size_t bytes) {
  const std::int64_t first = to_length({position.get(), "position"}, MPI_ERR_ARG);
  if (first > size || std::cmp_greater(bytes, size - first))
    reject(MPI_ERR_TRUNCATE, "{} has {} bytes, but the data takes {} from position {}", packed.name,
           size, bytes, first);
  if (bytes != 0 && !is_ordinary(packed.value))
    reject(MPI_ERR_BUFFER, "{} is not the address of a buffer", packed.name);
  position = first + static_cast<std::int64_t>(bytes);
  return displace(packed.value, first);
}

void pack(const buffer& data, address_argument packed, std::int64_t capacity, integer_ref position,
          const comm_object& /*comm*/) {
  const buffer flat =
      make_buffer(advance_packed(packed, capacity, position, data.bytes), data.bytes);
  device::copy_and_wait(*process.actor, flat, data);
}

void unpack(address_argument packed, std::int64_t size, integer_ref position, const buffer& data,
            const comm_object& /*comm*/) {
  const buffer flat = make_buffer(advance_packed(packed, size, position, data.bytes), data.bytes);
  device::copy_and_wait(*process.actor, data, flat);
}

std::int64_t pack_size(std::int64_t count, const type_object& type, const comm_object& /*comm*/) {
  std::int64_t bytes = 0;
  return __builtin_mul_overflow(count, type.layout.size(), &bytes) ? MPI_UNDEFINED : bytes;
}

} // namespace missive::mpi
