#include "runtime/device/permit.hpp"

#include "runtime/progress/shard.hpp"

#include <array>
#include <atomic>

namespace missive::device {

struct permit::office {
  static office& of(way direction) noexcept {
    static constinit std::array<office, 2> both;
    return both[static_cast<std::size_t>(direction)];
  }

  std::atomic<int> free{4};
  /// The shards on which a job waits while they may be asleep.
  std::array<std::atomic<shard*>, shard_count> sleeping{};
};

permit::permit(shard& home, way direction) noexcept : home_(home), office_(office::of(direction)) {}

permit::~permit() {
  if (!is_taken_)
    return;
  ++office_.free;
  for (std::atomic<shard*>& entry : office_.sleeping)
    if (shard* const waiting = entry.exchange(nullptr))
      waiting->ring();
}

bool permit::try_take() noexcept {
  for (int free = office_.free.load(); free > 0 && !is_taken_;)
    is_taken_ = office_.free.compare_exchange_weak(free, free - 1);
  return is_taken_;
}

bool permit::holds() const noexcept {
  return office_.free.load() > 0;
}

void permit::arm() const noexcept {
  office_.sleeping[home_.index()].store(&home_);
}

} // namespace missive::device
