#pragma once

// The traits that the ABIs whose handles are pointers have in common. A handle that isn't
// predefined leads nowhere: it is a number, as in MPICH's ABI.

#include "mpi_shim/core/handle_kind.hpp"

#include <cstdint>
#include <type_traits>

namespace missive::mpi::abi {

/// A handle of any kind, as a number.
using handle_bits = std::uintptr_t;

/// Keyvals and streams are integers in every ABI.
[[nodiscard]] constexpr handle_bits to_bits(int handle) noexcept {
  return static_cast<std::uint32_t>(handle);
}

[[nodiscard]] inline handle_bits to_bits(const void* handle) noexcept {
  return reinterpret_cast<handle_bits>(handle);
}

template <class Handle>
[[nodiscard]] Handle to_handle(handle_bits bits) noexcept {
  if constexpr (std::is_pointer_v<Handle>)
    return reinterpret_cast<Handle>(bits);
  else
    return static_cast<Handle>(bits);
}

/// Keeps a handle of `kind` apart from all others, and from the predefined ones, in Fortran too.
[[nodiscard]] constexpr handle_bits kind_prefix(handle_kind kind) noexcept {
  return (static_cast<handle_bits>(kind) + 1) << serial_bits;
}

/// It has no kind's prefix, and is no predefined handle.
inline constexpr handle_bits completed_request_number = 0x10000;

} // namespace missive::mpi::abi
