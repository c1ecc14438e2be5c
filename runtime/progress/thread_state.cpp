#include "runtime/progress/thread_state.hpp"

#include "base/error.hpp"

#include <pthread.h>

#include <mutex>
#include <utility>

namespace missive {
namespace {

constinit thread_state stranger;
constinit std::mutex unused_mutex;
constinit thread_state* unused = nullptr;

void retire(void* record) {
  current_thread = &stranger;
  const std::scoped_lock lock(unused_mutex);
  auto* const state = static_cast<thread_state*>(record);
  state->next_unused = std::exchange(unused, state);
}

[[gnu::noinline]] void adopt() {
  prepare_to_throw();
  // A key, unlike a thread_local's destructor, also serves calls made while the thread exits.
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    ::pthread_key_create(&created, retire);
    return created;
  }();
  const std::scoped_lock lock(unused_mutex);
  current_thread =
      unused != nullptr ? std::exchange(unused, unused->next_unused) : new thread_state;
  ::pthread_setspecific(key, current_thread);
}

} // namespace

constinit thread_local thread_state* current_thread [[gnu::tls_model("initial-exec")]] = &stranger;
constinit thread_local bool is_library_thread [[gnu::tls_model("initial-exec")]] = false;

thread_state& adopted_thread() {
  if (current_thread == &stranger) [[unlikely]]
    adopt();
  return *current_thread;
}

} // namespace missive
