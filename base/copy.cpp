#include "base/copy.hpp"

#include <algorithm>
#include <cstdint>

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

namespace missive {

void copy_lines(std::byte* to, const std::byte* from, std::size_t size) noexcept {
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  // Below this, the instruction's start-up costs more than it saves.
  constexpr std::size_t shortest_string = 2048;
  if (size >= shortest_string) {
    asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
    return;
  }
#endif
  std::memcpy(to, from, size);
}

void copy_past_cache(std::byte* to, const std::byte* from, std::size_t size) noexcept {
  std::size_t done = 0;
#if defined(__x86_64__)
  constexpr std::size_t line = 64;
  done = std::min(size, -reinterpret_cast<std::uintptr_t>(to) % line);
  std::memcpy(to, from, done);
  for (; done + line <= size; done += line)
    for (std::size_t part = done; part < done + line; part += sizeof(__m128i))
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + part),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + part)));
  // These stores are not ordered with the one that will say that the data is there.
  _mm_sfence();
#endif
  std::memcpy(to + done, from + done, size - done);
}

} // namespace missive
