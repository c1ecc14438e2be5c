#pragma once

// The error handler that a call takes for the object that it creates. It gets that call's errors
// too.

#include "mpi_shim/errors/handlers.hpp"

namespace missive::mpi {

/// Throws unless `handler` is one for objects of `kind`.
[[nodiscard]] errhandler_object& to_first_handler(argument<MPI_Errhandler> handler,
                                                  handle_kind kind);

/// Stands for the object that wasn't created, until the calling thread's next error. Null if
/// `handler` doesn't suit it.
[[nodiscard, gnu::cold]] error_scope* unborn_scope(MPI_Errhandler handler, handle_kind kind,
                                                   abi::handle_bits null_handle) noexcept;

template <class T>
[[nodiscard]] error_scope* unborn_scope(MPI_Errhandler handler) noexcept {
  return unborn_scope(handler, T::kind, abi::to_bits(T::null()));
}

} // namespace missive::mpi
