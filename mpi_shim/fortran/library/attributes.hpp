#pragma once

// An attribute is a pointer in C and a number in Fortran, whichever of them has set it.

#include "mpi_shim/fortran/hooks.hpp"

#include <cstdint>

namespace missive::fortran {

/// What C gets for an attribute.
enum class attribute_type : std::uint8_t { any, points_at_int, points_at_size };

struct attribute_key {
  int keyval;
  attribute_type type;
};

class attribute_input {
public:
  explicit attribute_input(MPI_Aint number) noexcept : box_(missive_fortran_box(number)) {}
  ~attribute_input() { missive_fortran_discard_box(box_); }
  void* get() noexcept { return box_; }

private:
  void* box_;
};

/// Leaves the program's variable alone if there is no such attribute.
template <class Integer>
class attribute_output {
public:
  attribute_output(Integer* target, attribute_type type) noexcept : target_(target), type_(type) {}
  ~attribute_output() {
    if (value_ != this)
      *target_ = static_cast<Integer>(number());
  }
  void** get() noexcept { return &value_; }

private:
  [[nodiscard]] MPI_Aint number() const noexcept {
    if (type_ == attribute_type::points_at_int)
      return *static_cast<const int*>(value_);
    if (type_ == attribute_type::points_at_size)
      return *static_cast<const MPI_Aint*>(value_);
    return missive_fortran_unbox(value_);
  }

  Integer* target_;
  attribute_type type_;
  void* value_ = this;
};

} // namespace missive::fortran
