#pragma once

#include "tools/mpiexec/deadline.hpp"

#include <poll.h>

#include <functional>
#include <vector>

namespace missive {

/// What to wait for in one turn of a loop, and what to do about each.
class event_set {
public:
  /// A negative `descriptor` is never ready.
  void on(int descriptor, short events, std::function<void()> action) {
    watched_.push_back({descriptor, events, 0});
    actions_.push_back(std::move(action));
  }

  /// Has `wait` return no later than `deadline`.
  void by(moment deadline) noexcept { deadline_ = std::min(deadline_, deadline); }

  /// Acts on all that is ready, in the order of the calls to `on`.
  void wait() {
    ::poll(watched_.data(), watched_.size(), poll_timeout(deadline_));
    for (std::size_t index = 0; index < watched_.size(); ++index)
      if (watched_[index].revents != 0)
        actions_[index]();
  }

private:
  std::vector<pollfd> watched_;
  std::vector<std::function<void()>> actions_;
  moment deadline_ = never;
};

} // namespace missive
