#pragma once

// What libmpi does for the Fortran library beyond the C interface.

#pragma GCC visibility push(default)
#include <mpi.h>
#pragma GCC visibility pop

namespace missive::fortran {

using procedure = void (*)();

/// Accompanies a request, which owns it.
class escort {
public:
  escort(const escort&) = delete;
  escort& operator=(const escort&) = delete;
  virtual ~escort() = default;

  /// Only for a persistent request.
  virtual void before_start() noexcept = 0;
  /// Once for each start, before the program learns that the request is done.
  virtual void after_finish() noexcept = 0;

protected:
  escort() noexcept = default;
};

#pragma GCC visibility push(default)
extern "C" {

/// Makes an object that was just created call `function` with Fortran's handles.
void missive_fortran_adopt_operation(MPI_Op op, procedure function, bool large) noexcept;
void missive_fortran_adopt_error_handler(MPI_Errhandler handler, procedure function) noexcept;

/// What C sees of an attribute that Fortran sets: the address of a copy of `number`. The copy lives
/// while an attribute has it, and otherwise until `missive_fortran_discard_box`.
void* missive_fortran_box(MPI_Aint number) noexcept;
void missive_fortran_discard_box(void* box) noexcept;
/// What Fortran sees of any attribute.
MPI_Aint missive_fortran_unbox(void* value) noexcept;

/// Replaces a request that was just created with one that has `companion`.
void missive_fortran_escort(MPI_Request* request, escort* companion) noexcept;

/// Raises an error of `call`, and returns its code.
int missive_fortran_raise(const char* call, int error_class, const char* message);
/// Ends the job, since nothing tells which argument of an unknown procedure is its `ierror`.
[[noreturn]] void missive_fortran_refuse(const char* extension) noexcept;
}
#pragma GCC visibility pop

} // namespace missive::fortran
