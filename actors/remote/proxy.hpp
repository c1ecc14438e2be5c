#pragma once

#include "actors/remote/account.hpp"
#include "actors/wire/records.hpp"
#include "runtime/progress/condition.hpp"

#include <caf/actor_proxy.hpp>

namespace missive::actors {

class directory;
class engine;

/// Stands for an actor of another rank, and ends when that does. As a condition it holds while
/// that actor has room for more messages. Any thread may call it, except where noted.
class proxy final : public caf::actor_proxy, public condition {
public:
  proxy(caf::actor_config& config, engine& home, int rank)
      : actor_proxy(config), engine_(home), rank_(rank) {}

  [[nodiscard]] static proxy& of(const caf::strong_actor_ptr& handle) noexcept {
    return *static_cast<proxy*>(handle->get());
  }

  [[nodiscard]] int rank() const noexcept { return rank_; }
  [[nodiscard]] caf::actor_id remote_id() const noexcept { return id_; }

  /// Waits for room first, unless the thread must `never_stall`.
  void enqueue(caf::mailbox_element_ptr message, caf::execution_unit* host) override;
  bool add_backlink(caf::abstract_actor* other) override;
  bool remove_backlink(caf::abstract_actor* other) override;
  void kill_proxy(caf::execution_unit* host, caf::error reason) override;

  [[nodiscard]] bool holds() const noexcept override {
    return spent_.load(std::memory_order_relaxed) < allowed_.load() || is_gone_.load();
  }

  [[nodiscard]] std::uint64_t allowed() const noexcept { return allowed_.load(); }

  /// Only under the lock of the stream to its rank.
  void charge(std::size_t cost) noexcept {
    spent_.store(spent_.load(std::memory_order_relaxed) + cost, std::memory_order_relaxed);
  }

  // Only for the thread that takes in messages.

  void credit(std::size_t cost) noexcept;
  /// Allows another window's worth, which later credit pays back.
  void overdraw() noexcept;

private:
  [[nodiscard]] bool is_exit_of_link(const caf::mailbox_element& message) const;
  void tell_link(record_kind kind, caf::abstract_actor& other);

  engine& engine_;
  const int rank_;
  const caf::actor_id id_ = id();
  std::atomic<bool> is_gone_{false};
  std::atomic<std::uint64_t> spent_{0};
  std::atomic<std::uint64_t> allowed_{window};
  std::uint64_t overdraft_ = 0;
};

/// Makes or breaks here the link that `rank` made or broke there.
void mirror_link(directory& known, int rank, const actor_pair& actors, bool linked);

/// Fails a request whose receiver has ended.
void bounce(const caf::strong_actor_ptr& sender, caf::message_id id);

/// Gives `problem` to whoever waits because of `message`, which `receiver` can't get.
void report_undeliverable(engine& home, const caf::mailbox_element& message,
                          const caf::strong_actor_ptr& receiver, caf::error problem);

} // namespace missive::actors
