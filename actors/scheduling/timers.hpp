#pragma once

#include "actors/support.hpp"

#include <caf/actor_clock.hpp>
#include <caf/group.hpp>
#include <caf/mailbox_element.hpp>

#include <map>
#include <mutex>
#include <set>

namespace missive::actors {

class engine;

/// CAF's clock. A delayed message counts as work until it is sent or its receiver ends; a time-out
/// doesn't. Any thread may call it.
class timers final : public caf::actor_clock {
public:
  explicit timers(engine& home) noexcept : engine_(home) {}

  /// Sends what is due, and returns when the next is.
  time_point fire(time_point now);

  [[nodiscard]] bool has_delayed_messages() const noexcept {
    return delayed_.read() != delivered_.read();
  }
  void add_work(work_count& total) const noexcept;

  void set_ordinary_timeout(time_point due, caf::abstract_actor* self, caf::atom_value type,
                            std::uint64_t id) override;
  void set_multi_timeout(time_point due, caf::abstract_actor* self, caf::atom_value type,
                         std::uint64_t id) override;
  void set_request_timeout(time_point due, caf::abstract_actor* self, caf::message_id id) override;
  void cancel_ordinary_timeout(caf::abstract_actor* self, caf::atom_value type) override;
  void cancel_request_timeout(caf::abstract_actor* self, caf::message_id id) override;
  void cancel_timeouts(caf::abstract_actor* self) override;
  void schedule_message(time_point due, caf::strong_actor_ptr receiver,
                        caf::mailbox_element_ptr content) override;
  void schedule_message(time_point due, caf::group target, caf::strong_actor_ptr sender,
                        caf::message content) override;
  void cancel_all() override;

private:
  enum class kind : std::uint8_t { ordinary, multi, request, message, beyond_last };

  /// A new timer replaces one with the same key.
  struct key {
    const caf::actor_control_block* receiver;
    kind what;
    std::uint64_t number;

    friend auto operator<=>(const key&, const key&) = default;
  };

  struct timer {
    time_point due;
    caf::strong_actor_ptr receiver;
    /// Null for a request's time-out, which few live to see.
    caf::mailbox_element_ptr content;
    caf::group audience{};
  };

  using table = std::map<key, timer>;

  void add(const key& name, timer fresh);
  void cancel(const key& first, const key& last);
  [[nodiscard]] table::node_type take(table::iterator place);

  engine& engine_;
  std::mutex mutex_;
  table timers_;
  std::set<std::pair<time_point, key>> agenda_;
  std::atomic<std::uint64_t> serial_{0};
  tally delayed_;
  tally delivered_;
};

} // namespace missive::actors
