#include "actors/scheduling/completions.hpp"

#include "actors/engine.hpp"

#include <algorithm>

namespace missive::actors {

void completions::when(shard_set shards, std::function<bool()> is_ready,
                       std::function<void()> step) {
  {
    const std::scoped_lock lock(lock_);
    entries_.push_back({shards, std::move(is_ready), std::move(step)});
    shards_.store(this->shards() | shards, std::memory_order_relaxed);
  }
  engine_.workers.notify();
}

bool completions::any_is_ready() const noexcept {
  const std::scoped_lock lock(lock_);
  return std::ranges::any_of(entries_, [](const entry& each) { return each.is_ready(); });
}

bool completions::run_ready() {
  std::vector<std::function<void()>> steps;
  {
    const std::scoped_lock lock(lock_);
    shard_set remaining = 0;
    std::erase_if(entries_, [&](entry& each) {
      const bool is_ready = each.is_ready();
      if (is_ready)
        steps.push_back(std::move(each.step));
      else
        remaining |= each.shards;
      return is_ready;
    });
    shards_.store(remaining, std::memory_order_relaxed);
  }
  const never_stall guard;
  for (const auto& step : steps)
    step();
  return !steps.empty();
}

void completions::clear() {
  std::vector<entry> dropped;
  const std::scoped_lock lock(lock_);
  dropped.swap(entries_);
  shards_.store(0, std::memory_order_relaxed);
}

} // namespace missive::actors
