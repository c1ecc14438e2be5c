#pragma once

#include "runtime/collectives/pool.hpp"

#include <coroutine>
#include <exception>
#include <utility>

namespace missive::collectives {

/// An algorithm under way. It starts at the call, and another may `co_await` it. What its
/// parameters refer to must last until it is done. The empty task is done from the start.
class [[nodiscard]] task {
public:
  struct promise_type : pooled {
    struct return_to_caller : std::suspend_always {
      static std::coroutine_handle<>
      await_suspend(std::coroutine_handle<promise_type> finished) noexcept {
        return finished.promise().caller;
      }
    };

    task get_return_object() noexcept {
      return task(std::coroutine_handle<promise_type>::from_promise(*this));
    }
    static std::suspend_never initial_suspend() noexcept { return {}; }
    static return_to_caller final_suspend() noexcept { return {}; }
    static void return_void() noexcept {}
    void unhandled_exception() noexcept { failure = std::current_exception(); }

    std::coroutine_handle<> caller = std::noop_coroutine();
    std::exception_ptr failure;
  };

  task() noexcept = default;
  task(task&& other) noexcept : frame_(std::exchange(other.frame_, nullptr)) {}
  task& operator=(task&& other) noexcept {
    std::swap(frame_, other.frame_);
    return *this;
  }
  ~task() {
    if (frame_)
      frame_.destroy();
  }

  [[nodiscard]] bool is_done() const noexcept { return !frame_ || frame_.done(); }

  /// Throws what the finished algorithm threw.
  void check() const {
    if (frame_ && frame_.promise().failure) [[unlikely]]
      std::rethrow_exception(frame_.promise().failure);
  }

  [[nodiscard]] bool await_ready() const noexcept { return is_done(); }
  void await_suspend(std::coroutine_handle<> caller) noexcept { frame_.promise().caller = caller; }
  void await_resume() const { check(); }

private:
  explicit task(std::coroutine_handle<promise_type> frame) noexcept : frame_(frame) {}

  std::coroutine_handle<promise_type> frame_;
};

} // namespace missive::collectives
