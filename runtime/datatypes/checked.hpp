#pragma once

#include "base/error.hpp"

#include <cstdint>
#include <string_view>

// Arithmetic on sizes and displacements that throws instead of wrapping, and checks of arguments.

namespace missive::checked {

[[noreturn, gnu::cold]] inline void overflow() {
  fail(errc::too_large, "a size or displacement of the datatype doesn't fit in 64 bits");
}

[[nodiscard]] std::int64_t add(auto left, auto right) {
  std::int64_t result = 0;
  if (__builtin_add_overflow(left, right, &result))
    overflow();
  return result;
}

[[nodiscard]] std::int64_t subtract(auto left, auto right) {
  std::int64_t result = 0;
  if (__builtin_sub_overflow(left, right, &result))
    overflow();
  return result;
}

[[nodiscard]] std::int64_t multiply(auto left, auto right) {
  std::int64_t result = 0;
  if (__builtin_mul_overflow(left, right, &result))
    overflow();
  return result;
}

inline std::size_t count(std::string_view argument, std::int64_t value) {
  if (value < 0)
    fail(errc::invalid_argument, "{} is {}, but must not be negative", argument, value);
  return static_cast<std::size_t>(value);
}

inline void same_length(std::string_view argument, std::size_t length, std::string_view other,
                        std::size_t other_length) {
  if (length != other_length)
    fail(errc::invalid_argument, "{} has {} entries, but {} has {}", argument, length, other,
         other_length);
}

} // namespace missive::checked
