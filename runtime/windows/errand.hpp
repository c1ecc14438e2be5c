#pragma once

#include "runtime/device/job.hpp"

namespace missive::windows {

/// A coroutine that the progress loop carries on with, and that nobody waits for.
class errand : public device::job {
protected:
  explicit errand(shard& place) noexcept : job(place, unwatched_) {
    device::begin_local(unwatched_, place);
  }

private:
  request unwatched_;
};

} // namespace missive::windows
