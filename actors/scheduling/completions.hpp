#pragma once

#include "actors/support.hpp"
#include "runtime/mailbox/request.hpp"

#include <functional>
#include <vector>

namespace missive::actors {

class engine;

/// Steps that wait for the runtime, or for a device. Whoever communicates next runs those that are
/// ready, and an idle worker wakes for them. Any thread may call it.
class completions {
public:
  explicit completions(engine& home) noexcept : engine_(home) {}

  /// Runs `step` once, when `is_ready` holds. Events on `shards` bring that about, or somebody
  /// calls `scheduler::notify`. `is_ready` follows the rules of `condition::holds`.
  void when(shard_set shards, std::function<bool()> is_ready, std::function<void()> step);

  void when_done(const request& awaited, std::function<void()> step) {
    when(awaited.shards(), [&awaited] { return awaited.is_done(); }, std::move(step));
  }

  [[nodiscard]] bool empty() const noexcept { return shards() == 0; }
  /// What must be polled for the steps to get ready.
  [[nodiscard]] shard_set shards() const noexcept {
    return shards_.load(std::memory_order_relaxed);
  }

  [[nodiscard]] bool any_is_ready() const noexcept;
  /// Returns whether there were any.
  bool run_ready();
  void clear();

private:
  struct entry {
    shard_set shards;
    std::function<bool()> is_ready;
    std::function<void()> step;
  };

  engine& engine_;
  mutable spin_lock lock_;
  std::vector<entry> entries_;
  std::atomic<shard_set> shards_{0};
};

} // namespace missive::actors
