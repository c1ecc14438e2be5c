#pragma once

#include <cstddef>
#include <cstring>

namespace missive {

/// `memcpy` for memory that another core reads or wrote. A string move overwrites whole lines
/// without first fetching them from that core, which is up to three times as fast as vector
/// stores. The C library can't know to choose it.
void copy_lines(std::byte* to, const std::byte* from, std::size_t size) noexcept;

/// The same, without a call for up to 16 bytes.
inline void copy_bytes(std::byte* to, const std::byte* from, std::size_t size) noexcept {
  // Two moves of a fixed size that may overlap cover every size up to twice that.
  const auto both_ends = [&](std::size_t width) {
    std::memcpy(to, from, width);
    std::memcpy(to + size - width, from + size - width, width);
  };
  if (size - 8 <= 8) [[likely]] {
    both_ends(8);
  } else if (size > 16) {
    copy_lines(to, from, size);
  } else if (size >= 4) {
    both_ends(4);
  } else if (size > 0) {
    both_ends(1);
    to[size / 2] = from[size / 2];
  }
}

/// `memcpy` straight to memory, which saves reading the lines that it overwrites.
void copy_past_cache(std::byte* to, const std::byte* from, std::size_t size) noexcept;

/// Starts to take a line away from the cores that have read it.
inline void prefetch_for_write(const void* line) noexcept {
#if defined(__x86_64__)
  // The builtin only reads unless the whole build targets newer CPUs; older ones skip this.
  asm volatile("prefetchw %0" : : "m"(*static_cast<const char*>(line)));
#else
  __builtin_prefetch(line, 1);
#endif
}

} // namespace missive
