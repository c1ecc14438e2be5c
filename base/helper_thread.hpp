#pragma once

#include <functional>
#include <thread>

namespace missive {

/// Starts a thread that gets no signals: the program's handlers expect to run in its own threads.
/// `name` has at most 15 characters.
[[nodiscard]] std::thread start_helper_thread(const char* name, std::function<void()> body);

} // namespace missive
