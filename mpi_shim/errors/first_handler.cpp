#include "mpi_shim/errors/first_handler.hpp"

namespace missive::mpi {

errhandler_object& to_first_handler(argument<MPI_Errhandler> handler, handle_kind kind) {
  auto& found = to_object<errhandler_object>(handler);
  if (found.function && found.owner != kind)
    reject(bad_handler_class, "{} was created for another kind of object", handler.name);
  return found;
}

error_scope* unborn_scope(MPI_Errhandler handler, handle_kind kind,
                          abi::handle_bits null_handle) noexcept try {
  static thread_local error_scope scope;
  scope.handler = &to_first_handler({handler, "errhandler"}, kind);
  scope.bits = null_handle;
  scope.family = kind;
  return &scope;
} catch (const std::exception&) {
  return nullptr;
}

} // namespace missive::mpi
