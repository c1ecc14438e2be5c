#include "mpi_shim/files/packing.hpp"

#include "mpi_shim/datatypes/packing.hpp"
#include "runtime/datatypes/checked.hpp"
#include "runtime/device/local.hpp"
#include "runtime/files/scratch.hpp"

namespace missive::mpi {
namespace {

const representation& to_external32(std::string_view datarep) {
  if (datarep != "external32")
    reject(MPI_ERR_UNSUPPORTED_DATAREP, "datarep is \"{}\", but must be \"external32\"", datarep);
  return find_representation(datarep);
}

void convert(bool packs, std::string_view datarep, const typed_array& data, address_argument packed,
             std::int64_t size, integer_ref position) {
  const auto converter = to_external32(datarep).converter_for(data, packs);
  const std::int64_t bytes =
      checked::multiply(data.memory.count, converter->element().size().file_bytes);
  const buffer flat = make_buffer(advance_packed(packed, size, position, bytes), bytes);
  files::scratch on_host;
  const buffer staged = device::holds(flat) ? make_buffer(on_host.reserve(bytes), bytes) : flat;
  if (!packs && staged.base != flat.base)
    device::copy_and_wait(*process.actor, staged, flat);
  if (packs)
    converter->to_file(0, staged.base, bytes);
  else
    converter->from_file(0, staged.base, bytes);
  if (packs && staged.base != flat.base)
    device::copy_and_wait(*process.actor, flat, staged);
}

} // namespace

void pack_external(std::string_view datarep, const typed_array& data, address_argument packed,
                   std::int64_t capacity, integer_ref position) {
  convert(true, datarep, data, packed, capacity, position);
}

void unpack_external(std::string_view datarep, address_argument packed, std::int64_t size,
                     integer_ref position, const typed_array& data) {
  convert(false, datarep, data, packed, size, position);
}

std::int64_t pack_external_size(std::string_view datarep, std::int64_t count,
                                const type_object& type) {
  return checked::multiply(
      count, to_external32(datarep).signature_of(*type.definition)->size().file_bytes);
}

} // namespace missive::mpi
