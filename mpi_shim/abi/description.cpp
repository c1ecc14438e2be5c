#include "mpi_shim/abi/description.hpp"

#include <algorithm>
#include <bit>

namespace missive::mpi {
namespace {

constexpr int largest_logical = 16;
static_assert(std::endian::native == std::endian::little);
constexpr std::array<std::byte, largest_logical> true_bytes{std::byte{1}};
constexpr std::array<std::byte, largest_logical> false_bytes{};

info_entry size_entry(const char* type, std::size_t bytes) {
  return {format("mpi_{}_size", type), format("{}", bytes)};
}

std::vector<info_entry> fortran_properties() {
  std::vector<info_entry> entries{
      size_entry("logical", sizeof(MPI_Fint)), size_entry("integer", sizeof(MPI_Fint)),
      size_entry("real", sizeof(float)), size_entry("double_precision", sizeof(double))};
  for (const char* type : {"logical1", "logical2", "logical4", "logical8", "integer1", "integer2",
                           "integer4", "integer8", "real4", "real8", "real16", "complex8",
                           "complex16", "complex32", "double_complex"})
    entries.push_back({format("mpi_{}_supported", type), "true"});
  // Open MPI's header, which is of MPI 3, has no handles for these.
  for (const char* type : {"logical16", "integer16", "real2", "complex4"})
    entries.push_back({format("mpi_{}_supported", type), MPI_VERSION >= 4 ? "true" : "false"});
  return entries;
}

/// The standard allows one call for each property, which is a bit here.
void set_once(unsigned property, const char* what) {
  static constinit std::atomic<unsigned> already_set = 0;
  if ((already_set.fetch_or(property) & property) != 0)
    reject(MPI_ERR_ABI, "{} have been set already", what);
}

} // namespace

std::span<std::byte> to_logical(argument<void*> value, int size) {
  if (size < 1 || size > largest_logical || !std::has_single_bit(static_cast<unsigned>(size)))
    reject(MPI_ERR_ARG, "logical_size is {}, but must be 1, 2, 4, 8 or 16", size);
  return to_span(argument{static_cast<std::byte*>(value.value), value.name}, size);
}

void abi_get_version(int& major, int& minor) noexcept {
#ifdef MPI_ABI_VERSION
  major = MPI_ABI_VERSION;
  minor = MPI_ABI_SUBVERSION;
#else
  major = minor = -1;
#endif
}

MPI_Info abi_get_info() {
  return make_handle<info_object>(std::vector{size_entry("aint", sizeof(MPI_Aint)),
                                              size_entry("count", sizeof(MPI_Count)),
                                              size_entry("offset", sizeof(MPI_Offset))});
}

MPI_Info abi_get_fortran_info() {
  return make_handle<info_object>(fortran_properties());
}

void abi_set_fortran_info(info_object& info) {
  // A compiler that lacks one of the optional types loses nothing by our having it.
  for (const auto& [key, ours] : fortran_properties())
    if (const auto theirs = info.find(key); theirs && key.ends_with("_size") && *theirs != ours)
      reject(MPI_ERR_ABI, "info sets {} to {}, but Missive supports only {}", key, *theirs, ours);
  set_once(2 * largest_logical, "Fortran's types");
}

bool abi_get_fortran_booleans(int size, std::span<std::byte> truth,
                              std::span<std::byte> falsehood) noexcept {
  std::copy_n(true_bytes.begin(), size, truth.begin());
  std::copy_n(false_bytes.begin(), size, falsehood.begin());
  return true;
}

void abi_set_fortran_booleans(int size, std::span<std::byte> truth,
                              std::span<std::byte> falsehood) {
  if (!std::equal(truth.begin(), truth.end(), true_bytes.begin()) ||
      !std::equal(falsehood.begin(), falsehood.end(), false_bytes.begin()))
    reject(MPI_ERR_ABI, "Missive supports only 1 for logical_true and 0 for logical_false");
  set_once(static_cast<unsigned>(size), "the truth values of this size");
}

} // namespace missive::mpi
