#pragma once

#include <cstddef>
#include <cstdint>

namespace missive::fortran {

/// How gfortran, since version 8, passes an array of assumed rank.
struct descriptor {
  struct dimension {
    /// In units of `span`.
    std::ptrdiff_t stride;
    std::ptrdiff_t lower_bound;
    std::ptrdiff_t upper_bound;
  };

  static constexpr int most_dimensions = 15;
  static constexpr std::int8_t character_type = 6;

  /// Other compilers have the upper half of a small number where gfortran has the type.
  [[nodiscard]] bool is_from_gfortran() const noexcept { return type != 0; }

  /// A quick test, which misses contiguous arrays of several dimensions.
  [[nodiscard]] bool is_plain() const noexcept {
    return is_from_gfortran() &&
           (rank == 0 || (rank == 1 && dimensions[0].stride == 1 && span == element_size));
  }

  void* first_element;
  std::ptrdiff_t offset;
  std::ptrdiff_t element_size;
  std::int32_t version;
  std::int8_t rank;
  std::int8_t type;
  std::int16_t attribute;
  /// More than `element_size` for a component of an array of structures.
  std::ptrdiff_t span;
  /// Only `rank` of them exist.
  dimension dimensions[most_dimensions];
};

/// How it passes one to a procedure with `bind(c)`: its `CFI_cdesc_t`. Only then does a component
/// of an array of structures arrive in place, and not as a temporary copy.
struct c_descriptor {
  struct dimension {
    std::ptrdiff_t lower_bound;
    std::ptrdiff_t extent;
    std::ptrdiff_t byte_stride;
  };

  [[nodiscard]] bool is_plain() const noexcept {
    return rank == 0 || (rank == 1 && dimensions[0].byte_stride == element_size);
  }

  void* first_element;
  std::ptrdiff_t element_size;
  std::int32_t version;
  std::int8_t rank;
  std::int8_t attribute;
  std::int16_t type;
  dimension dimensions[descriptor::most_dimensions];
};

} // namespace missive::fortran
