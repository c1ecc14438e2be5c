#pragma once

#include "runtime/windows/client.hpp"
#include "runtime/windows/port.hpp"
#include "runtime/windows/server.hpp"

namespace missive::windows {

/// The side of a window that lives in the rank actor, and takes frames for as long as it lasts.
class agent {
public:
  agent(const communicator& team, window_memory& memory, bool is_dynamic)
      : talks(team, team.actor().shard_at(team.identity().home_shard), memory), origin(talks),
        target(talks, is_dynamic) {
    talks.home.owner().run([&] { number_ = port::of(talks.home).enrol(*this); });
  }
  agent(const agent&) = delete;
  agent& operator=(const agent&) = delete;
  ~agent() {
    talks.home.owner().run([&] { port::of(talks.home).dismiss(number_); });
  }

  [[nodiscard]] std::uint32_t number() const noexcept { return number_; }

  conversations talks;
  client origin;
  server target;

private:
  std::uint32_t number_ = 0;
};

} // namespace missive::windows
