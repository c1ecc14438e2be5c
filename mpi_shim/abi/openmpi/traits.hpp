#pragma once

// How Open MPI's ABI represents handles and statuses. ../mpich/traits.hpp says what each trait
// means. A predefined handle is the address of an exported object, which the loader may move into
// the program, so nothing is known of it until then. We never read the objects.

#include "mpi_shim/abi/pointer_handles.hpp"

#include <mpi.h>
#include <objects.hpp>

#include <array>
#include <cstddef>

namespace missive::mpi::abi {

inline constexpr const char* name = "Open MPI";

/// Marks the other handles. Linux loads nothing at this address, far from both ends of memory.
inline constexpr handle_bits dynamic_mark = handle_bits{1} << 40;

template <class Handle>
[[nodiscard]] MPI_Fint to_fortran(Handle handle) noexcept {
  if (to_bits(handle) >> 32 == dynamic_mark >> 32)
    return static_cast<MPI_Fint>(to_bits(handle));
  const std::span<const void* const> predefined = objects_by_number(handle);
  for (std::size_t number = 0; number < predefined.size(); ++number)
    if (predefined[number] == handle)
      return static_cast<MPI_Fint>(number);
  return -1;
}

template <class Handle>
[[nodiscard]] Handle from_fortran(MPI_Fint number) noexcept {
  const std::span<const void* const> predefined = objects_by_number(Handle{});
  const handle_bits bits = to_bits(number);
  return to_handle<Handle>(bits < predefined.size() ? to_bits(predefined[bits])
                                                    : dynamic_mark | bits);
}

[[nodiscard]] constexpr handle_bits dynamic_prefix(handle_kind kind) noexcept {
  const bool is_integer = kind == handle_kind::keyval || kind == handle_kind::stream;
  return kind_prefix(kind) | (is_integer ? 0 : dynamic_mark);
}

/// Gives each predefined object's number in Fortran, by a hash of its address that has no
/// collisions. The multiplier is found when the library is loaded.
struct object_index {
  static constexpr unsigned hash_bits = 11;

  object_index() noexcept;

  [[nodiscard]] std::size_t hash(handle_bits bits) const noexcept {
    return bits * multiplier >> (64 - hash_bits);
  }

  std::uint64_t multiplier = 1;
  std::array<std::uint8_t, 1 << hash_bits> numbers;
};

[[gnu::visibility("hidden")]] extern const object_index predefined_index;

[[nodiscard]] constexpr std::size_t predefined_slots(handle_kind kind) noexcept {
  return kind == handle_kind::datatype ? 256 : 16;
}

[[nodiscard]] inline std::size_t predefined_slot(handle_kind kind, handle_bits bits) noexcept {
  return predefined_index.numbers[predefined_index.hash(bits)] % predefined_slots(kind);
}

// Not `inline`, so that the compiler may put the number wherever it is used.
[[maybe_unused]] static MPI_Request const completed_request =
    reinterpret_cast<MPI_Request>(dynamic_mark | completed_request_number);

inline void set_status(MPI_Status& status, std::uint64_t bytes, bool cancelled) noexcept {
  status._cancelled = cancelled ? 1 : 0;
  status._ucount = bytes;
}

[[nodiscard]] inline std::uint64_t status_bytes(const MPI_Status& status) noexcept {
  return status._ucount;
}

[[nodiscard]] inline bool status_cancelled(const MPI_Status& status) noexcept {
  return status._cancelled != 0;
}

} // namespace missive::mpi::abi
