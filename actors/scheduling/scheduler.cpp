#include "actors/scheduling/scheduler.hpp"

#include "actors/engine.hpp"
#include "runtime/progress/shard.hpp"

#include <algorithm>

namespace missive::actors {
namespace {

constexpr unsigned turns_between_polls = 8;
// Some tens of microseconds: about what waking a thread would cost.
constexpr unsigned polls_between_queue_checks = 1024;
constexpr std::size_t deepest_stack = 16;
// One more than is needed, so that a worker can leave for a handler without waking a successor.
constexpr std::size_t most_waiting = 2;

} // namespace

/// What an idle worker waits for.
class scheduler::work_or_goal final : public condition {
public:
  work_or_goal(scheduler& pool, const condition* goal, bool runs_actors) noexcept
      : pool_(pool), home_(pool.engine_), goal_(goal), runs_actors_(runs_actors),
        shards_(only_shard(home_.home.index()) | home_.pending.shards()) {}

  [[nodiscard]] bool holds() const noexcept override {
    return home_.incoming.has_work() || (runs_actors_ && sees_job()) ||
           (!home_.pending.empty() &&
            ((home_.pending.shards() & ~shards_) != 0 || home_.pending.any_is_ready())) ||
           (goal_ != nullptr && goal_->holds()) || pool_.is_stopping();
  }

  void arm() const noexcept override {
    if (!is_drowsy_.exchange(true))
      ++pool_.drowsy_;
    std::atomic_thread_fence(std::memory_order_seq_cst);
  }

  void wait() {
    home_.runtime.wait(shards_, *this);
    if (is_drowsy_) [[unlikely]] {
      --pool_.drowsy_;
      home_.sentry.rouse();
    }
  }

private:
  [[nodiscard]] bool sees_job() const noexcept {
    constexpr auto relaxed = std::memory_order_relaxed;
    if (pool_.has_offers_.load(relaxed))
      return true;
    if (is_drowsy_.load(relaxed))
      return pool_.has_jobs();
    const unsigned polls = polls_.load(relaxed) + 1;
    polls_.store(polls, relaxed);
    if (polls % polls_between_queue_checks != 0)
      return false;
    const std::uint64_t mark = pool_.backlog_mark();
    return mark_.exchange(mark, relaxed) == mark && mark != 0;
  }

  scheduler& pool_;
  engine& home_;
  const condition* goal_;
  bool runs_actors_;
  shard_set shards_;
  mutable std::atomic<bool> is_drowsy_{false};
  mutable std::atomic<unsigned> polls_{0};
  mutable std::atomic<std::uint64_t> mark_{0};
};

scheduler::scheduler(engine& home, int threads) : engine_(home) {
  for (int index = 0; index < threads; ++index)
    workers_.push_back(std::make_unique<worker>(*this));
}

void scheduler::start() {
  for (const auto& each : workers_) {
    each->system_ = engine_.system.get();
    each->proxies_ = engine_.known->context().proxy_registry_ptr();
    each->thread_ = start_thread(engine_, "missive.actors", [this, &self = *each] { serve(self); });
  }
}

void scheduler::stop() noexcept {
  {
    const std::scoped_lock lock(parking_mutex_);
    stopping_ = true;
  }
  parking_.notify_all();
  engine_.flow.relieve();
  notify();
  for (const auto& each : workers_)
    if (each->thread_.joinable())
      each->thread_.join();
}

void scheduler::serve(worker& self) noexcept {
  worker::current = &self;
  if (&self == workers_.front().get())
    biased_lock::become_favourite(&engine_);
  work(self, nullptr);
}

void scheduler::enqueue(caf::resumable& job) {
  worker* const own = worker::current;
  (own != nullptr && &own->pool_ == this ? *own : *workers_.front()).exec_later(&job);
}

void scheduler::offer(bool is_next) {
  if (!is_next) {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (!has_offers_.load(std::memory_order_relaxed))
      has_offers_.store(true, std::memory_order_relaxed);
  }
  notify();
}

void scheduler::notify() {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if (drowsy_.load(std::memory_order_relaxed) > 0)
    engine_.runtime.wake_satisfied();
  wake_parked();
}

void scheduler::work_until(worker& self, const condition& goal) {
  self.run_deferred();
  const unsigned sends = self.sends_;
  work(self, &goal);
  self.sends_ = sends;
}

bool scheduler::is_too_deep(const worker& self) noexcept {
  return self.running_.size() >= deepest_stack;
}

void scheduler::work(worker& self, const condition* goal) {
  const bool runs_actors = !is_too_deep(self);
  for (unsigned turns = 0; !is_stopping() && (goal == nullptr || !goal->holds());) {
    direct_call call;
    const bool has_own_jobs = runs_actors && self.has_jobs();
    bool happened = false;
    if (!has_own_jobs) {
      turns = 0;
      happened = engine_.communicate(runs_actors ? &call : nullptr);
    } else if (++turns % turns_between_polls == 0) {
      poll_runtime(engine_);
      polled_.store(true, std::memory_order_relaxed);
      engine_.communicate();
    }
    if (call.actor != nullptr) {
      self.run(call);
    } else if (caf::resumable* const job = runs_actors ? find_job(self) : nullptr) {
      self.run(*job);
    } else if (!happened) {
      wait(self, goal, runs_actors);
    }
  }
}

void scheduler::wait(worker& self, const condition* goal, bool runs_actors) {
  if (goal == nullptr && workers_.size() > most_waiting && waiting() >= most_waiting)
    return park();
  polled_.store(true, std::memory_order_relaxed);
  self.is_waiting_.store(true, std::memory_order_relaxed);
  work_or_goal(*this, goal, runs_actors).wait();
  self.is_waiting_.store(false, std::memory_order_relaxed);
  if (workers_.size() > most_waiting) {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    wake_parked();
  }
}

void scheduler::park() {
  std::unique_lock lock(parking_mutex_);
  ++parked_;
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if (waiting() > 0 && !is_stopping())
    parking_.wait(lock);
  --parked_;
  lock.unlock();
  engine_.sentry.rouse();
}

/// Keeps one idle worker waiting for work, if there is an idle one.
void scheduler::wake_parked() {
  if (parked_.load(std::memory_order_relaxed) > 0 && waiting() == 0) {
    const std::scoped_lock lock(parking_mutex_);
    parking_.notify_one();
  }
}

caf::resumable* scheduler::find_job(worker& self) {
  if (caf::resumable* const own = self.pop())
    return own;
  if (has_offers_.load(std::memory_order_relaxed)) {
    has_offers_.store(false, std::memory_order_relaxed);
    std::atomic_thread_fence(std::memory_order_seq_cst);
  }
  for (const auto& victim : workers_) {
    if (caf::resumable* const stolen = victim->pop()) {
      if (has_jobs())
        offer(false);
      return stolen;
    }
  }
  return nullptr;
}

std::uint64_t scheduler::backlog_mark() const noexcept {
  std::uint64_t mark = 0;
  for (const auto& each : workers_)
    if (each->has_jobs())
      mark += each->popped_.read() + 1;
  return mark;
}

bool scheduler::has_jobs() const noexcept {
  return backlog_mark() != 0;
}

std::size_t scheduler::waiting() const noexcept {
  return static_cast<std::size_t>(std::ranges::count_if(workers_, [](const auto& each) {
    return each->is_waiting_.load(std::memory_order_relaxed);
  }));
}

bool scheduler::has_polled() noexcept {
  return polled_.exchange(false, std::memory_order_relaxed) || waiting() > 0;
}

bool scheduler::all_sleep() const noexcept {
  return drowsy_ + parked_ == workers_.size();
}

bool scheduler::seems_idle() const noexcept {
  return waiting() + parked_ >= workers_.size() && !has_jobs();
}

void scheduler::add_work(work_count& total) const noexcept {
  for (const auto& each : workers_) {
    total.created += each->pushed_.read();
    // A direct call finishes the record that it came in.
    total.finished += each->turns_ended_.read() + each->calls_ended_.read();
  }
}

} // namespace missive::actors
