#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace missive {

/// A basic element. Characters, addresses and Fortran's logicals are the integer of their width.
enum class scalar : std::uint8_t {
  int8,
  int16,
  int32,
  int64,
  int128,
  uint8,
  uint16,
  uint32,
  uint64,
  uint128,
  float16,
  bfloat16,
  float32,
  float64,
  long_double,
  float128,
  /// A complex number is named after each of its two parts: `complex_float32` has 8 bytes.
  complex_float16,
  complex_bfloat16,
  complex_float32,
  complex_float64,
  complex_long_double,
  complex_float128,
  boolean,
  byte,
};

inline constexpr std::size_t scalar_count = static_cast<std::size_t>(scalar::byte) + 1;

[[nodiscard]] std::size_t size_of(scalar kind) noexcept;
[[nodiscard]] std::size_t alignment_of(scalar kind) noexcept;
[[nodiscard]] const char* name_of(scalar kind) noexcept;

/// What a built-in reduction combines: a scalar, or a value with its index.
struct element {
  scalar value;
  std::optional<scalar> index = std::nullopt;

  friend bool operator==(const element&, const element&) = default;
};

} // namespace missive
