#pragma once

// How the MPI 5 standard's ABI represents handles and statuses. ../mpich/traits.hpp says what each
// trait means. A predefined handle is a number below 1024.

#include "mpi_shim/abi/pointer_handles.hpp"

#include <mpi.h>

#include <cstddef>
#include <cstring>

namespace missive::mpi::abi {

inline constexpr const char* name = "standard";

template <class Handle>
[[nodiscard]] MPI_Fint to_fortran(Handle handle) noexcept {
  return static_cast<MPI_Fint>(to_bits(handle));
}

template <class Handle>
[[nodiscard]] Handle from_fortran(MPI_Fint number) noexcept {
  return to_handle<Handle>(to_bits(number));
}

[[nodiscard]] constexpr handle_bits dynamic_prefix(handle_kind kind) noexcept {
  return kind_prefix(kind);
}

[[nodiscard]] constexpr std::size_t predefined_slots(handle_kind kind) noexcept {
  return kind == handle_kind::datatype ? 256 : 32;
}

[[nodiscard]] constexpr std::size_t predefined_slot(handle_kind kind, handle_bits bits) noexcept {
  return bits % predefined_slots(kind);
}

// Not `inline`, so that the compiler may put the number wherever it is used.
[[maybe_unused]] static MPI_Request const completed_request =
    reinterpret_cast<MPI_Request>(completed_request_number);

inline void set_status(MPI_Status& status, std::uint64_t bytes, bool cancelled) noexcept {
  status.MPI_internal[0] = cancelled ? 1 : 0;
  std::memcpy(&status.MPI_internal[1], &bytes, sizeof bytes);
}

[[nodiscard]] inline std::uint64_t status_bytes(const MPI_Status& status) noexcept {
  std::uint64_t bytes = 0;
  std::memcpy(&bytes, &status.MPI_internal[1], sizeof bytes);
  return bytes;
}

[[nodiscard]] inline bool status_cancelled(const MPI_Status& status) noexcept {
  return status.MPI_internal[0] != 0;
}

} // namespace missive::mpi::abi
