#pragma once

// All that the bodies may know of how MPICH's ABI represents handles and statuses. The build
// compiles the shim once for each ABI, with that ABI's folder and mpi.h on the include path.

#include "mpi_shim/core/handle_kind.hpp"

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace missive::mpi::abi {

inline constexpr const char* name = "MPICH";

/// A handle of any kind, as a number.
using handle_bits = std::uint32_t;

[[nodiscard]] constexpr handle_bits to_bits(int handle) noexcept {
  return static_cast<handle_bits>(handle);
}

/// A file's handle is a pointer that leads nowhere. One that is too wide names nothing.
[[nodiscard]] inline handle_bits to_bits(MPI_File handle) noexcept {
  const auto number = reinterpret_cast<std::uintptr_t>(handle);
  return number <= UINT32_MAX ? static_cast<handle_bits>(number) : UINT32_MAX;
}

template <class Handle>
[[nodiscard]] constexpr Handle to_handle(handle_bits bits) noexcept {
  if constexpr (std::is_pointer_v<Handle>)
    return reinterpret_cast<Handle>(std::uintptr_t{bits});
  else
    return static_cast<Handle>(bits);
}

template <class Handle>
[[nodiscard]] MPI_Fint to_fortran(Handle handle) noexcept {
  return static_cast<MPI_Fint>(to_bits(handle));
}

template <class Handle>
[[nodiscard]] Handle from_fortran(MPI_Fint number) noexcept {
  return to_handle<Handle>(to_bits(number));
}

/// The bits above `serial_bits` in every handle of `kind` that isn't predefined.
[[nodiscard]] constexpr handle_bits dynamic_prefix(handle_kind kind) noexcept {
  return 0xc0000000U | ((static_cast<handle_bits>(kind) + 1) << serial_bits);
}

[[nodiscard]] constexpr std::size_t predefined_slots(handle_kind kind) noexcept {
  return kind == handle_kind::datatype ? 128 : 16;
}

/// A different number below `predefined_slots` for each predefined handle of `kind`. Safe for any
/// bits, and the identity on 0 and 1.
[[nodiscard]] constexpr std::size_t predefined_slot(handle_kind kind, handle_bits bits) noexcept {
  // Datatypes are numbered from 0 in two families that differ in their top bits.
  return (kind == handle_kind::datatype ? bits ^ (bits >> 25) : bits) % predefined_slots(kind);
}

/// The one request of all operations that were complete when they started.
inline constexpr MPI_Request completed_request = 0x6c000001;

inline void set_status(MPI_Status& status, std::uint64_t bytes, bool cancelled) noexcept {
  status.count_lo = static_cast<int>(bytes);
  status.count_hi_and_cancelled = static_cast<int>((bytes >> 32 << 1) | (cancelled ? 1 : 0));
}

[[nodiscard]] inline std::uint64_t status_bytes(const MPI_Status& status) noexcept {
  const std::uint64_t high = static_cast<std::uint32_t>(status.count_hi_and_cancelled) >> 1;
  return (high << 32) | static_cast<std::uint32_t>(status.count_lo);
}

[[nodiscard]] inline bool status_cancelled(const MPI_Status& status) noexcept {
  return (status.count_hi_and_cancelled & 1) != 0;
}

} // namespace missive::mpi::abi
