#pragma once

// The procedures that have no C function behind them. The generated entry points include this file
// and give them their names, from forms.toml and the family's table.

#include "mpi_shim/fortran/library/arguments.hpp"
#include "mpi_shim/fortran/library/descriptor.hpp"

namespace missive::fortran {

template <class Integer>
void copy_number(const Integer* value, Integer* copy, MPI_Fint* flag, MPI_Fint* ierror) noexcept {
  *copy = *value;
  *flag = 1;
  *ierror = MPI_SUCCESS;
}

inline void report_size(std::ptrdiff_t bytes, MPI_Fint* size, MPI_Fint* ierror) noexcept {
  *size = static_cast<MPI_Fint>(bytes);
  report(ierror, MPI_SUCCESS);
}

extern "C" {

[[gnu::used]] inline void copy_value(void* /*object*/, void* /*keyval*/, void* /*extra_state*/,
                                     const MPI_Aint* value, MPI_Aint* copy, MPI_Fint* flag,
                                     MPI_Fint* ierror) {
  copy_number(value, copy, flag, ierror);
}

[[gnu::used]] inline void copy_integer(void* /*object*/, void* /*keyval*/, void* /*extra_state*/,
                                       const MPI_Fint* value, MPI_Fint* copy, MPI_Fint* flag,
                                       MPI_Fint* ierror) {
  copy_number(value, copy, flag, ierror);
}

[[gnu::used]] inline void copy_nothing(void* /*object*/, void* /*keyval*/, void* /*extra_state*/,
                                       void* /*value*/, void* /*copy*/, MPI_Fint* flag,
                                       MPI_Fint* ierror) {
  *flag = 0;
  *ierror = MPI_SUCCESS;
}

[[gnu::used]] inline void delete_nothing(void* /*object*/, void* /*keyval*/, void* /*value*/,
                                         void* /*extra_state*/, MPI_Fint* ierror) {
  *ierror = MPI_SUCCESS;
}

/// Only its address has a meaning.
[[gnu::used]] inline void convert_nothing(void* /*memory*/, void* /*type*/, void* /*count*/,
                                          void* /*file*/, void* /*position*/, void* /*extra_state*/,
                                          MPI_Fint* ierror) {
  *ierror = MPI_ERR_CONVERSION;
}

[[gnu::used]] inline void do_nothing() {}

/// The array and the type of mpi_f08 have the same bytes.
[[gnu::used]] inline void copy_status(const MPI_Fint* from, MPI_Fint* to, MPI_Fint* ierror) {
  if (family::is_status_ignore(from) || family::is_status_ignore(to)) {
    report(ierror, missive_fortran_raise("MPI_Status_f2f08 or MPI_Status_f082f", MPI_ERR_ARG,
                                         "a status is MPI_STATUS_IGNORE"));
    return;
  }
  for (int index = 0; index < MPI_F_STATUS_SIZE; ++index)
    to[index] = from[index];
  report(ierror, MPI_SUCCESS);
}

[[gnu::used]] inline MPI_Fint equal(const MPI_Fint* left, const MPI_Fint* right) {
  return *left == *right ? 1 : 0;
}

[[gnu::used]] inline MPI_Fint unequal(const MPI_Fint* left, const MPI_Fint* right) {
  return *left != *right ? 1 : 0;
}

[[gnu::used]] inline void size_of_element(const descriptor* array, MPI_Fint* size,
                                          MPI_Fint* ierror) {
  report_size(array->type == descriptor::character_type ? 1 : array->element_size, size, ierror);
}

[[gnu::used]] inline void size_of_1(void* /*variable*/, MPI_Fint* size, MPI_Fint* ierror) {
  report_size(1, size, ierror);
}

[[gnu::used]] inline void size_of_2(void* /*variable*/, MPI_Fint* size, MPI_Fint* ierror) {
  report_size(2, size, ierror);
}

[[gnu::used]] inline void size_of_4(void* /*variable*/, MPI_Fint* size, MPI_Fint* ierror) {
  report_size(4, size, ierror);
}

[[gnu::used]] inline void size_of_8(void* /*variable*/, MPI_Fint* size, MPI_Fint* ierror) {
  report_size(8, size, ierror);
}

[[gnu::used]] inline void size_of_16(void* /*variable*/, MPI_Fint* size, MPI_Fint* ierror) {
  report_size(16, size, ierror);
}

[[gnu::used]] inline void size_of_32(void* /*variable*/, MPI_Fint* size, MPI_Fint* ierror) {
  report_size(32, size, ierror);
}
}

} // namespace missive::fortran
