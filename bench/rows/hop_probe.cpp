#include "bench/rows/hop_probe.hpp"

#include "bench/rows/row.hpp"

#include <algorithm>
#include <array>
#include <thread>

namespace missive::bench {
namespace {

/// Holds this thread to its present core, or to another allowed one if that is `taken`.
class core_pin {
public:
  explicit core_pin(int taken) {
    require(sched_getaffinity(0, sizeof allowed_, &allowed_) == 0, "sched_getaffinity");
    for (int core = 0; core_ == taken && core < CPU_SETSIZE; ++core)
      if (CPU_ISSET(core, &allowed_))
        core_ = core;
    cpu_set_t only{};
    CPU_SET(core_, &only);
    require(sched_setaffinity(0, sizeof only, &only) == 0, "sched_setaffinity");
  }
  core_pin(const core_pin&) = delete;
  core_pin& operator=(const core_pin&) = delete;
  ~core_pin() { sched_setaffinity(0, sizeof allowed_, &allowed_); }

  [[nodiscard]] int core() const { return core_; }

private:
  cpu_set_t allowed_{};
  int core_ = sched_getcpu();
};

} // namespace

struct hop_probe::board {
  std::array<lone_counter, 2> steps;
  std::array<int, 2> cores;
};

double hop_probe::measure() {
  if (ranks_ > 2)
    return 0;
  if (ranks_ == 2)
    return play(rank_);
  const std::jthread partner([this] { play(1); });
  return play(0);
}

double hop_probe::play(int side) {
  auto& [steps, cores] = *mapping_.as<board>();
  counter& mine = steps[side == 0 ? 0 : 1];
  const counter& theirs = steps[side == 0 ? 1 : 0];
  std::uint64_t step = mine.read();

  // Side 0 names its core, so that side 1 can keep off it.
  ++step;
  if (side == 1)
    theirs.await(step, 0);
  const core_pin pin(side == 0 ? -1 : cores[0]);
  cores[side == 0 ? 0 : 1] = pin.core();
  mine.publish(step);
  theirs.await(step, 0);
  const bool one_core = cores[0] == cores[1];

  const auto round_trip = [&] {
    ++step;
    if (side == 0)
      mine.publish(step);
    theirs.await(step);
    if (side == 1)
      mine.publish(step);
  };
  if (one_core) {
    round_trip();
    return 0;
  }
  // The median of several batches ignores an interrupt.
  std::array<double, 5> batches{};
  for (double& seconds : batches)
    seconds = time_each(60, round_trip) / 2;
  std::ranges::sort(batches);
  return batches[batches.size() / 2];
}

} // namespace missive::bench
