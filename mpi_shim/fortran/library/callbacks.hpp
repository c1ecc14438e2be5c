#pragma once

// The C functions that stand for Fortran's callbacks. Their extra state is a `closure`.

#include "mpi_shim/fortran/library/arguments.hpp"

namespace missive::fortran {

struct closure {
  template <class... Args>
  [[nodiscard]] int call(int slot, Args*... arguments) const {
    MPI_Fint code = MPI_SUCCESS;
    reinterpret_cast<void (*)(Args*..., MPI_Fint*)>(procedures[slot])(arguments..., &code);
    return code;
  }

  /// In the order of their parameters.
  procedure procedures[3];
  MPI_Aint extra_state;
  /// Of a generalized request: the variable that its extra state came from.
  MPI_Aint* variable = nullptr;
};

/// An equal closure that is never freed, since nothing tells when its last callback has run.
closure* keep(const closure& wanted);

template <class Handle, class Integer>
int copy_attribute(Handle object, int keyval, void* state, void* value, void* copy, int* flag) {
  const auto& user = *static_cast<closure*>(state);
  MPI_Fint handle = abi::to_fortran(object);
  auto extra_state = static_cast<Integer>(user.extra_state);
  auto number = static_cast<Integer>(missive_fortran_unbox(value));
  const Integer original = number;
  Integer result = 0;
  const int code = user.call(0, &handle, &keyval, &extra_state, &number, &result, flag);
  // An unchanged attribute keeps the language that it was set in.
  if (code == MPI_SUCCESS && *flag != 0)
    *static_cast<void**>(copy) = result == original ? value : missive_fortran_box(result);
  return code;
}

template <class Handle, class Integer>
int delete_attribute(Handle object, int keyval, void* value, void* state) {
  const auto& user = *static_cast<closure*>(state);
  MPI_Fint handle = abi::to_fortran(object);
  auto extra_state = static_cast<Integer>(user.extra_state);
  auto number = static_cast<Integer>(missive_fortran_unbox(value));
  return user.call(1, &handle, &keyval, &number, &extra_state);
}

/// The variable may be gone by now, so the callback gets a copy. Other MPIs pass the variable
/// itself, and a program whose callback changes the state counts on that.
template <class... Args>
int call_for_request(closure& user, int slot, Args*... arguments) {
  MPI_Aint extra_state = user.extra_state;
  const int code = user.call(slot, &extra_state, arguments...);
  if (extra_state != user.extra_state)
    *user.variable = user.extra_state = extra_state;
  return code;
}

template <int slot>
int query_request(void* state, MPI_Status* status) {
  return call_for_request(*static_cast<closure*>(state), slot, status);
}

template <int slot>
int free_request(void* state) {
  auto* const user = static_cast<closure*>(state);
  const int code = call_for_request(*user, slot);
  delete user;
  return code;
}

template <int slot>
int cancel_request(void* state, int is_complete) {
  return call_for_request(*static_cast<closure*>(state), slot, &is_complete);
}

template <int slot, class Count>
int convert_data(void* memory, MPI_Datatype type, Count count, void* file, MPI_Offset position,
                 void* state) {
  const auto& user = *static_cast<closure*>(state);
  MPI_Fint handle = abi::to_fortran(type);
  MPI_Aint extra_state = user.extra_state;
  return user.call(slot, memory, &handle, &count, file, &position, &extra_state);
}

[[nodiscard]] bool is_null_conversion(procedure function) noexcept;

template <int slot, class Count>
auto conversion(procedure function) noexcept {
  return is_null_conversion(function) ? nullptr : convert_data<slot, Count>;
}

template <int slot>
int file_extent(MPI_Datatype type, MPI_Aint* extent, void* state) {
  const auto& user = *static_cast<closure*>(state);
  MPI_Fint handle = abi::to_fortran(type);
  MPI_Aint extra_state = user.extra_state;
  return user.call(slot, &handle, extent, &extra_state);
}

inline void adopt_operation(MPI_Op op, procedure function) noexcept {
  missive_fortran_adopt_operation(op, function, false);
}

inline void adopt_large_operation(MPI_Op op, procedure function) noexcept {
  missive_fortran_adopt_operation(op, function, true);
}

inline void adopt_error_handler(MPI_Errhandler handler, procedure function) noexcept {
  missive_fortran_adopt_error_handler(handler, function);
}

} // namespace missive::fortran
