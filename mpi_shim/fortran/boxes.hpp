#pragma once

// An attribute that Fortran sets is a number, and C must get a pointer to it. So its value is the
// address of a box, which the attributes that have it keep alive.

namespace missive::mpi {

/// These do nothing for a value that is no box.
void retain_box(void* value) noexcept;
void release_box(void* value) noexcept;

} // namespace missive::mpi
