#pragma once

#include "base/error.hpp"
#include "mpi_shim/attributes/attributes.hpp"

#include <exception>

namespace missive::mpi {

/// It may change the code that the failed call returns.
using error_callback = callback<void, int&>;

template <class Handle>
[[nodiscard]] error_callback to_error_callback(argument<void (*)(Handle*, int*, ...)> function) {
  return {&required(function), [](void (*target)(), abi::handle_bits bits, int& code) {
            auto handle = abi::to_handle<Handle>(bits);
            reinterpret_cast<decltype(function.value)>(target)(&handle, &code);
          }};
}

/// Programs that were built for MPI 3 don't know the later class.
inline constexpr int bad_handler_class = MPI_VERSION >= 4 ? MPI_ERR_ERRHANDLER : MPI_ERR_ARG;

struct errhandler_object : object {
  using handle_type = MPI_Errhandler;
  static constexpr handle_kind kind = handle_kind::errhandler;
  static constexpr handle_description description{"an error handler", "MPI_ERRHANDLER_NULL",
                                                  bad_handler_class};
  static MPI_Errhandler null() noexcept { return MPI_ERRHANDLER_NULL; }
  static errhandler_object* make_predefined(MPI_Errhandler handle);

  bool ends_job = false;
  /// A user's handler has these: its function, and the kind of object that it is for.
  error_callback function;
  handle_kind owner = {};
};

/// An object that has an error handler.
struct error_scope : annotated {
  [[nodiscard]] ref<errhandler_object> current_handler() {
    const std::lock_guard guard(lock);
    return handler;
  }

  ref<errhandler_object> handler;
};

/// Null if the handle is invalid.
template <class T>
[[nodiscard, gnu::cold, gnu::noinline]] error_scope*
find_scope(typename T::handle_type handle) noexcept {
  return handle_table<T>::find(handle);
}

template <class T>
[[nodiscard]] error_scope* find_scope(const typename T::handle_type* handle) noexcept {
  return handle != nullptr ? find_scope<T>(*handle) : nullptr;
}

[[nodiscard]] int class_of(errc code) noexcept;

/// Hands what `call` threw to the handler of `scope`, and returns the code for the caller. Without
/// a scope that is `MPI_COMM_SELF`'s, or `MPI_COMM_WORLD`'s while the former is still the default.
[[gnu::cold]] int raise_error(const std::exception& caught, const char* call, error_scope* scope);

/// `text`, after the call and the rank.
[[nodiscard]] std::string locate_error(std::string_view call, std::string_view text);

/// Ends the job, or only this process while it isn't part of one.
[[noreturn]] void end_job(int status, std::string_view reason) noexcept;

template <class T>
[[nodiscard]] MPI_Errhandler create_errhandler(error_callback function) {
  errhandler_object& handler = handle_table<errhandler_object>::create();
  handler.function = function;
  handler.owner = T::kind;
  return handle_of(handler);
}

void set_errhandler(error_scope& scope, errhandler_object& handler);
[[nodiscard]] MPI_Errhandler get_errhandler(error_scope& scope);
void call_errhandler(error_scope& scope, int code);

} // namespace missive::mpi
