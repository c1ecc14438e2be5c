#pragma once

#include <type_traits>
#include <utility>

namespace missive {

template <class Signature>
class function_ref;

/// A callable that is borrowed for the length of a call, without allocating.
template <class Result, class... Args>
class function_ref<Result(Args...)> {
public:
  template <class Callable>
    requires(!std::is_same_v<Callable, function_ref>)
  function_ref(const Callable& callable) noexcept
      : callable_(&callable), invoke_([](const void* erased, Args... arguments) -> Result {
          return (*static_cast<const Callable*>(erased))(std::forward<Args>(arguments)...);
        }) {}

  Result operator()(Args... arguments) const {
    return invoke_(callable_, std::forward<Args>(arguments)...);
  }

private:
  const void* callable_;
  Result (*invoke_)(const void*, Args...);
};

} // namespace missive
