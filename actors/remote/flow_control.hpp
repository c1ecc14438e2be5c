#pragma once

#include "actors/wire/records.hpp"
#include "runtime/progress/condition.hpp"

#include <caf/fwd.hpp>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <vector>

namespace missive::actors {

class engine;
class proxy;

/// While one lives, the calling thread's sends exceed the window rather than wait. For threads that
/// hold what others need in order to make room.
class never_stall {
public:
  never_stall() noexcept { ++depth; }
  never_stall(const never_stall&) = delete;
  never_stall& operator=(const never_stall&) = delete;
  ~never_stall() { --depth; }

  [[nodiscard]] static bool applies() noexcept { return depth != 0; }

private:
  static inline constinit thread_local unsigned depth [[gnu::tls_model("initial-exec")]] = 0;
};

/// Makes senders wait for their receivers, and keeps that from becoming a deadlock.
///
/// A stalled worker runs other actors meanwhile. That leaves the waits that can't end: the receiver
/// skips its messages, or is itself stalled in a ring of actors that leads back to the sender. A
/// stall that lasts sends probes along that chain, and gets an overdraft only if they find such a
/// case. Any thread may call it.
class flow_control {
public:
  explicit flow_control(engine& home) noexcept : engine_(home) {}

  /// Returns when `room` holds. `receiver` is null if the wait is not for an actor.
  void stall(const condition& room, proxy* receiver, const caf::strong_actor_ptr& sender);
  /// Call it after making room.
  void relieve();

  [[nodiscard]] bool has_stalls() const noexcept { return count_.load() != 0; }
  /// Call it every millisecond while there are any.
  void probe();

  void on_credit(int rank, const repayment& credit);
  void on_overdraft(const wait_edge& edge);
  void on_probe(int rank, const stall_probe& question);

private:
  struct stalled_thread;

  [[nodiscard]] bool waits_for_other_messages(caf::abstract_actor& actor) const;

  engine& engine_;
  std::mutex mutex_;
  std::condition_variable relieved_;
  /// Oldest first.
  std::vector<stalled_thread*> stalls_;
  std::atomic<std::size_t> count_{0};
};

} // namespace missive::actors
