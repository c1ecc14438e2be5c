#include "base/copy.hpp"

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

} // namespace missive
