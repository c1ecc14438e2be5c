#pragma once

#include "runtime/rank_actor.hpp"
#include "runtime/startup/job.hpp"

#include <chrono>

namespace missive {

/// The job and the rank that this process is, set once when it joins.
struct home {
  job* launcher = nullptr;
  rank_actor* actor = nullptr;
};

inline constinit home own_home;

/// The same number in processes that can reach each other over loopback.
[[nodiscard]] std::uint64_t own_machine();

/// Keeps the rank going while one of its threads waits for a socket.
void keep_progress();

[[nodiscard]] std::chrono::seconds network_patience();

} // namespace missive
