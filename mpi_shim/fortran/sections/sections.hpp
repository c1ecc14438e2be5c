#pragma once

// mpi_f08 takes array sections that aren't contiguous. A call treats one like a contiguous copy of
// its elements.

#include "mpi_shim/fortran/sections/shape.hpp"

namespace missive::fortran {

enum class access : bool { read, written };

/// The buffers of one call. Each method returns the address that the call should get.
class sections {
public:
  /// With a `request`, the call goes on after it has returned.
  sections(const char* call, MPI_Fint* request) noexcept : call_(call), request_(request) {}
  sections(const sections&) = delete;
  sections& operator=(const sections&) = delete;

  void* first_element(const shape& array) noexcept;
  /// For memory that MPI keeps as it is.
  void* contiguous(const shape& array, const char* name) noexcept;
  /// The copy lasts until the call, or its request, has finished.
  void* copy(const shape& array, access use) noexcept;

  /// Replaces the count and the datatype with ones that skip the gaps, or else makes a copy.
  template <class Count>
  void* describe(const shape& array, const char* name, access use, Count*& count,
                 MPI_Fint*& datatype) {
    static Count one = 1;
    MPI_Fint* const given = datatype;
    void* const address = describe_elements(array, name, use, *count, datatype);
    if (datatype != given)
      count = &one;
    return address;
  }

  /// False once a buffer has been refused.
  [[nodiscard]] bool is_usable() const noexcept { return code_ == MPI_SUCCESS; }
  /// The call's `ierror`.
  MPI_Fint* code() noexcept { return &code_; }
  void finish(MPI_Fint* ierror);

private:
  class copies;

  static constexpr int most_buffers = 3;

  void* describe_elements(const shape& array, const char* name, access use, MPI_Count count,
                          MPI_Fint*& datatype);
  bool has_gaps(const shape& array) noexcept;
  void refuse(int error_class, const char* name, const char* reason) noexcept;

  const char* call_;
  MPI_Fint* request_;
  MPI_Fint code_ = MPI_SUCCESS;
  copies* copies_ = nullptr;
  int type_count_ = 0;
  MPI_Fint types_[most_buffers];
};

} // namespace missive::fortran
