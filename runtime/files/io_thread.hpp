#pragma once

#include "base/function_ref.hpp"
#include "runtime/collectives/exchange.hpp"
#include "runtime/collectives/task.hpp"

#include <functional>

// The thread that waits for the disk in nonblocking calls, so that neither the program nor the
// progress loop has to. It starts with the first such call.

namespace missive::files {

/// Jobs run in turn, so none may wait for another rank's call. None may throw.
void submit_to_io_thread(std::function<void()> job);

/// Runs `job`, which must not throw, as a step of a collective: in that thread, unless the call is
/// a blocking one.
collectives::task run_aside(collectives::exchange& self, function_ref<void()> job);

} // namespace missive::files
