#pragma once

#include <traits.hpp>

namespace missive::mpi {

/// A user's function whose first parameter is a handle. Its adapter gives it the handle in the
/// form of the language that registered it.
template <class Result, class... Args>
class callback {
public:
  using erased_function = void (*)();
  using adapter = Result (*)(erased_function, abi::handle_bits, Args...);

  callback() noexcept = default;
  template <class Function>
  callback(Function* target, adapter adapt) noexcept
      : target_(reinterpret_cast<erased_function>(target)), adapt_(adapt) {}

  explicit operator bool() const noexcept { return target_ != nullptr; }

  Result operator()(abi::handle_bits handle, Args... arguments) const {
    return adapt_(target_, handle, arguments...);
  }

private:
  erased_function target_ = nullptr;
  adapter adapt_ = nullptr;
};

/// What `MPI_COMM_DUP_FN` and its like do.
template <class Handle>
int duplicate_attribute(Handle /*owner*/, int /*keyval*/, void* /*extra_state*/, void* value,
                        void* copy, int* flag) noexcept {
  *static_cast<void**>(copy) = value;
  *flag = 1;
  return MPI_SUCCESS;
}

/// Wraps a C function that takes its handle by value.
template <class Result, class Handle, class... Args>
[[nodiscard]] callback<Result, Args...> to_callback(Result (*function)(Handle, Args...)) noexcept {
  // In the standard ABI that constant is a number, which can't be called.
  if constexpr (requires { function = duplicate_attribute<Handle>; })
    if (reinterpret_cast<void*>(function) == reinterpret_cast<void*>(MPI_COMM_DUP_FN))
      function = duplicate_attribute<Handle>;
  return {function, [](void (*target)(), abi::handle_bits handle, Args... arguments) {
            return reinterpret_cast<decltype(function)>(target)(abi::to_handle<Handle>(handle),
                                                                arguments...);
          }};
}

} // namespace missive::mpi
