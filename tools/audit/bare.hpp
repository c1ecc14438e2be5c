#pragma once

// The little of a C library that the auditor needs. Linking the real one would load a second copy
// into every process.

#include <cstddef>

namespace missive::audit {

inline long system_call(long number, long first, const void* second = nullptr, long third = 0,
                        long fourth = 0) {
#if defined(__x86_64__)
  register long r10 asm("r10") = fourth;
  asm volatile("syscall"
               : "+a"(number)
               : "D"(first), "S"(second), "d"(third), "r"(r10)
               : "rcx", "r11", "memory");
  return number;
#elif defined(__aarch64__)
  register long x8 asm("x8") = number;
  register long x0 asm("x0") = first;
  register const void* x1 asm("x1") = second;
  register long x2 asm("x2") = third;
  register long x3 asm("x3") = fourth;
  asm volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
  return x0;
#else
#error "Missive runs on x86-64 and AArch64"
#endif
}

/// What follows `prefix` in `text`; null if `text` doesn't start with it.
inline const char* after(const char* text, const char* prefix) {
  for (; *prefix != '\0'; ++prefix, ++text)
    if (*text != *prefix)
      return nullptr;
  return text;
}

inline bool equal(const char* left, const char* right) {
  const char* rest = after(left, right);
  return rest != nullptr && *rest == '\0';
}

/// The value of a variable; null if it isn't set. `name` includes the equals sign.
inline const char* find_variable(char** environment, const char* name) {
  for (; *environment != nullptr; ++environment)
    if (const char* value = after(*environment, name))
      return value;
  return nullptr;
}

/// A string that drops what doesn't fit. Keep it in static storage, which needs no `memset`.
class text_buffer {
public:
  static constexpr std::size_t capacity = 4096;

  text_buffer& append(const char* text, const char* end = nullptr) {
    for (; text != end && *text != '\0' && size_ + 1 < capacity; ++text)
      characters_[size_++] = *text;
    characters_[size_] = '\0';
    return *this;
  }

  text_buffer& append(std::size_t number) {
    if (number >= 10)
      append(number / 10);
    const char digit = static_cast<char>('0' + number % 10);
    return append(&digit, &digit + 1);
  }

  text_buffer& clear() {
    size_ = 0;
    return append("");
  }

  [[nodiscard]] char* data() { return characters_; }
  [[nodiscard]] std::size_t size() const { return size_; }

private:
  char characters_[capacity]{};
  std::size_t size_ = 0;
};

} // namespace missive::audit
