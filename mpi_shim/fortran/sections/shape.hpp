#pragma once

#include "mpi_shim/fortran/hooks.hpp"
#include "mpi_shim/fortran/library/descriptor.hpp"

#include <family.hpp>

#include <cstddef>

namespace missive::fortran {

/// The address of the first element, or the special buffer of mpif.h that `array` stands for.
inline void* address_of(const descriptor* array) noexcept {
  return array->rank == 0 ? family::as_in_header(array->first_element) : array->first_element;
}

/// Only our mpi_f08 passes these, and it shares its special buffers with mpif.h.
inline void* address_of(const c_descriptor* array) noexcept {
  return array->first_element;
}

/// Where the bytes of an array section are. It outlives the descriptor.
class shape {
public:
  shape(const descriptor* array) noexcept;
  shape(const c_descriptor* array) noexcept;

  [[nodiscard]] void* address() const noexcept { return first_; }
  /// Its descriptor came from another compiler, so nothing is known of it.
  [[nodiscard]] bool is_foreign() const noexcept { return is_foreign_; }
  [[nodiscard]] bool is_contiguous() const noexcept { return depth_ == 0; }
  /// Only of one that isn't contiguous: an array of assumed size doesn't know its size.
  [[nodiscard]] std::size_t bytes() const noexcept;

  void gather(std::byte* packed) const noexcept;
  void scatter(const std::byte* packed) const noexcept;
  /// Writes only the bytes that differ from `original`.
  void scatter_changes(const std::byte* packed, const std::byte* original) const noexcept;

  /// Whether no element of `size` bytes would straddle a gap.
  [[nodiscard]] bool is_tiled_by(std::ptrdiff_t size) const noexcept { return run_ % size == 0; }
  /// A committed datatype for the first `count` such elements, from the section's first byte.
  [[nodiscard]] MPI_Datatype describe(MPI_Count count, MPI_Datatype element,
                                      std::ptrdiff_t size) const;

private:
  struct level {
    std::ptrdiff_t count;
    std::ptrdiff_t stride;
  };

  void add(level next) noexcept;
  template <class Visitor>
  void for_each_run(const Visitor& visit) const noexcept;

  std::byte* first_;
  /// The length of each contiguous piece.
  std::ptrdiff_t run_;
  bool is_foreign_ = false;
  int depth_ = 0;
  /// The innermost comes first.
  level levels_[descriptor::most_dimensions];
};

} // namespace missive::fortran
