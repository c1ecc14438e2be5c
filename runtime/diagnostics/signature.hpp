#pragma once

#include "runtime/datatypes/datatype.hpp"

#include <array>
#include <cstdint>
#include <string>

namespace missive::diagnostics {

/// The order of a datatype's basic elements, as far as it fits in the smallest frame.
/// The empty one matches any.
struct signature {
  struct run {
    std::uint32_t kind : 8;
    std::uint32_t count : 24;
  };

  [[nodiscard]] static signature of(const datatype& type) noexcept;

  std::array<run, 15> runs{};
  std::uint8_t length = 0;
  /// The runs are the whole type, and so repeat in an array of it.
  bool is_whole = false;
};

static_assert(sizeof(signature) <= 64);

/// The first element at which two arrays differ.
struct type_mismatch {
  std::uint64_t element;
  scalar one;
  scalar other;
};

/// Compares the first `bytes` of two arrays. Plain bytes match anything.
[[nodiscard]] std::optional<type_mismatch> compare(const signature& one, const signature& other,
                                                   std::uint64_t bytes) noexcept;

} // namespace missive::diagnostics
