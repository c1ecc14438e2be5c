#pragma once

#include "base/fence.hpp"

#include <atomic>

namespace missive {

/// What the runtime keeps for a thread. A record outlives its thread and goes to a later one, so
/// others may look at it at any time.
struct alignas(false_sharing_range) thread_state {
  /// The ownership that this thread is using by its bias, if any.
  std::atomic<const void*> inside{nullptr};
  thread_state* next_unused = nullptr;
};

/// Until a thread is `adopted`, a record that all such threads share and that has no bias.
extern constinit thread_local thread_state* current_thread [[gnu::tls_model("initial-exec")]];

/// Set by a thread that Missive started, and that the program's callbacks don't expect.
extern constinit thread_local bool is_library_thread [[gnu::tls_model("initial-exec")]];

/// Gives the calling thread a record of its own if it has none.
[[nodiscard]] thread_state& adopted_thread();

} // namespace missive
