#pragma once

#include "base/ref_counted.hpp"

#include <caf/actor_control_block.hpp>

#include <atomic>
#include <unordered_map>

namespace missive::actors {

class engine;

/// How much one rank may send to one actor beyond what that has handled.
inline constexpr std::int64_t window = 4 << 20;

/// What an actor here has handled of one rank's messages, and not yet told that rank.
class account : public ref_counted<account> {
public:
  account(engine& home, int rank, caf::actor_id id, caf::strong_actor_ptr receiver);

  [[nodiscard]] const caf::strong_actor_ptr& receiver() const noexcept { return receiver_; }
  /// The same actor, if workers run it.
  [[nodiscard]] caf::scheduled_actor* scheduled() const noexcept { return scheduled_; }

  /// Any thread may call it.
  void repay(std::size_t cost) noexcept {
    if (owed_.fetch_add(cost, std::memory_order_relaxed) + cost >= window / 4) [[unlikely]]
      send_credit();
  }

private:
  void send_credit() noexcept;

  engine& engine_;
  int rank_;
  caf::actor_id id_;
  caf::strong_actor_ptr receiver_;
  caf::scheduled_actor* scheduled_ = nullptr;
  std::atomic<std::size_t> owed_{0};
};

/// One rank's accounts here. One thread at a time may call it.
class ledger {
public:
  ledger(engine& home, int rank) noexcept : engine_(home), rank_(rank) {}

  /// Null if the actor has ended.
  [[nodiscard]] ref<account> find(caf::actor_id receiver);
  void clear() noexcept { accounts_.clear(); }

private:
  engine& engine_;
  int rank_;
  std::unordered_map<caf::actor_id, ref<account>> accounts_;
  std::size_t prune_at_ = 0;
};

} // namespace missive::actors
