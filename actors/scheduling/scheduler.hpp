#pragma once

#include "actors/support.hpp"
#include "runtime/progress/condition.hpp"

#include <caf/execution_unit.hpp>
#include <caf/mailbox_element.hpp>

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace missive::actors {

class engine;
class scheduler;

/// A message for an idle actor, which the thread that received it handles without going through
/// the mailbox or a queue. Until then that thread owns the actor.
struct direct_call {
  caf::scheduled_actor* actor = nullptr;
  caf::mailbox_element_ptr message;

  /// Takes `arrived` if `receiver` is idle.
  [[nodiscard]] bool try_take(caf::scheduled_actor& receiver, caf::mailbox_element_ptr& arrived);
  /// Takes a further ordinary message of the same frame. They all go straight to the actor's queue.
  void add(caf::mailbox_element_ptr arrived);
};

/// A thread that runs actors. One run of one actor is a turn.
class alignas(false_sharing_range) worker final : public caf::execution_unit {
public:
  explicit worker(scheduler& pool) noexcept : pool_(pool) {}

  /// Null unless the calling thread is a worker in a turn.
  [[nodiscard]] static worker* in_turn() noexcept {
    return current != nullptr && !current->running_.empty() ? current : nullptr;
  }

  /// Any thread may call this one.
  void exec_later(caf::resumable* job) override;

  [[nodiscard]] scheduler& pool() const noexcept { return pool_; }

  /// The actors whose turns are on the stack. All but the last are stalled in a send.
  [[nodiscard]] const std::vector<caf::abstract_actor*>& running() const noexcept {
    return running_;
  }

  /// Has `step` run when the turn ends or stalls.
  void after_turn(std::function<void()> step) { after_turn_.push_back(std::move(step)); }

  /// Counts a remote send, and returns whether it is part of a burst.
  [[nodiscard]] bool count_send() noexcept { return ++sends_ > 2; }

private:
  friend class scheduler;

  static inline constinit thread_local worker* current [[gnu::tls_model("initial-exec")]] = nullptr;

  [[nodiscard]] bool has_jobs() const noexcept { return pushed_.read() != popped_.read(); }
  [[nodiscard]] caf::resumable* pop();
  void run(caf::resumable& job);
  void run(direct_call& call);
  void run_deferred();
  void end_turn();

  scheduler& pool_;
  spin_lock lock_;
  std::deque<caf::resumable*> jobs_;
  tally pushed_;
  tally popped_;
  tally turns_ended_;
  tally calls_ended_;
  std::atomic<bool> is_waiting_{false};

  std::vector<caf::abstract_actor*> running_;
  std::vector<std::function<void()>> after_turn_;
  unsigned sends_ = 0;
  std::thread thread_;
};

/// The workers. Each takes in messages, runs its own queue's actors, steals from the others, and
/// otherwise waits in the runtime's progress loop. Any thread may call it, except where noted.
class scheduler {
public:
  scheduler(engine& home, int threads);

  void start();
  /// Returns when no handler runs any more. Not from a worker.
  void stop() noexcept;
  [[nodiscard]] bool is_stopping() const noexcept { return stopping_.load(); }

  void enqueue(caf::resumable& job);
  /// After `stop`: ends the actors that are ready to run, and those that this makes ready.
  void retire_queued();

  /// Call it after making a waiting worker's goal hold.
  void notify();

  /// From a turn of the calling worker that can't go on: does other work until `goal` holds.
  void work_until(worker& self, const condition& goal);
  /// Whether so many turns are on the worker's stack that it starts no more.
  [[nodiscard]] static bool is_too_deep(const worker& self) noexcept;

  /// Whether a worker polls the runtime or has done so since the last call. For one thread only.
  [[nodiscard]] bool has_polled() noexcept;
  [[nodiscard]] bool all_sleep() const noexcept;
  /// Whether no actor is queued or running. Only a hint.
  [[nodiscard]] bool seems_idle() const noexcept;
  void add_work(work_count& total) const noexcept;

private:
  friend class worker;
  class work_or_goal;

  void serve(worker& self) noexcept;
  void work(worker& self, const condition* goal);
  void wait(worker& self, const condition* goal, bool runs_actors);
  /// Tells idle workers of a queued job. One that `is_next` for the worker that queued it is best
  /// left to that worker, so those that are awake take it only if it stays.
  void offer(bool is_next);
  void park();
  void wake_parked();
  [[nodiscard]] caf::resumable* find_job(worker& self);
  [[nodiscard]] bool has_jobs() const noexcept;
  /// Stays the same only while no queue with jobs in it moves. Zero if there is none.
  [[nodiscard]] std::uint64_t backlog_mark() const noexcept;
  [[nodiscard]] std::size_t waiting() const noexcept;

  engine& engine_;
  std::vector<std::unique_ptr<worker>> workers_;
  std::atomic<bool> stopping_{false};
  /// Idle workers watch this instead of the queues, whose cache lines are their owners'.
  std::atomic<bool> has_offers_{false};
  /// Workers that sleep in the runtime, or are about to.
  std::atomic<std::size_t> drowsy_{0};

  alignas(false_sharing_range) std::atomic<bool> polled_{false};

  alignas(false_sharing_range) std::mutex parking_mutex_;
  std::condition_variable parking_;
  std::atomic<std::size_t> parked_{0};
};

/// Ends an actor without running its handlers. No worker may be running.
void retire(caf::abstract_actor& actor);
void retire(const caf::actor& actor);

} // namespace missive::actors
