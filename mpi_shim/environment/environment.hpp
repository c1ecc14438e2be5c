#pragma once

#include "mpi_shim/environment/lifetime.hpp"
#include "mpi_shim/info/info.hpp"

namespace missive::mpi {

[[noreturn]] void abort_job(MPI_Comm comm, int code);

inline void get_version(int& version, int& subversion) {
  version = MPI_VERSION;
  subversion = MPI_SUBVERSION;
}
[[nodiscard]] int get_library_version(text_buffer version);
[[nodiscard]] int get_processor_name(text_buffer name);
[[nodiscard]] double wtime() noexcept;
[[nodiscard]] double wtick() noexcept;
/// The standard leaves its meaning to profiling libraries.
inline void pcontrol(int /*level*/) {}

/// What `mpi_minimum_memory_alignment` asks for, but at least a cache line.
[[nodiscard]] std::size_t wanted_alignment(hints wishes);
[[nodiscard]] void* alloc_mem(std::int64_t bytes, hints wishes);
void free_mem(void* address);

[[nodiscard]] inline MPI_Aint get_address(const void* location) noexcept {
  return reinterpret_cast<MPI_Aint>(location);
}

// Addresses wrap around, which signed arithmetic may not.
[[nodiscard]] inline MPI_Aint aint_add(std::uintptr_t base, std::uintptr_t displacement) noexcept {
  return static_cast<MPI_Aint>(base + displacement);
}

[[nodiscard]] inline MPI_Aint aint_diff(std::uintptr_t first, std::uintptr_t second) noexcept {
  return static_cast<MPI_Aint>(first - second);
}

} // namespace missive::mpi
