#pragma once

// What a program can ask about GPUs, and how it names a GPU's stream.

#include "mpi_shim/info/info.hpp"

namespace missive::mpi {

[[nodiscard]] int query_cuda_support() noexcept;
[[nodiscard]] inline int query_other_support() noexcept {
  return 0;
}
[[nodiscard]] bool gpu_query_support(int gpu_type);

/// `mpi_memory_alloc_kinds`.
[[nodiscard]] info_entry memory_kinds();

void info_set_hex(info_object& info, std::string_view key, const void* value, std::int64_t size);

/// The `cudaStream_t` in the hints of `MPIX_Stream_create`, if there is one.
[[nodiscard]] std::optional<void*> gpu_stream_in(hints wishes);

} // namespace missive::mpi
