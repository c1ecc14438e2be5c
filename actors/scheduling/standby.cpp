#include "actors/scheduling/standby.hpp"

#include "actors/engine.hpp"
#include "runtime/progress/shard.hpp"

#include <pthread.h>

namespace missive::actors {
namespace {

constexpr std::chrono::milliseconds tick{1};
/// Each look takes the core from a worker, so they get rarer while the workers keep polling.
constexpr std::chrono::milliseconds longest_tick{8};

} // namespace

std::thread start_thread(engine& home, const char* name, std::function<void()> body) try {
  return std::thread([&home, name, body = std::move(body)] {
    ::pthread_setname_np(::pthread_self(), name);
    is_library_thread = true;
    prepare_to_throw();
    try {
      home.system->thread_started();
      body();
      home.system->thread_terminates();
    } catch (const std::exception& problem) {
      die(format("rank {}: {}", home.rank, problem.what()));
    }
  });
} catch (const std::system_error& problem) {
  fail(errc::system, "cannot start a thread for actors: {}. Check `ulimit -u`", problem.what());
}

void poll_runtime(engine& home) {
  for_each_bit(only_shard(home.home.index()) | home.pending.shards(),
               [&](unsigned index) { home.runtime.shard_at(index).poll(shard::poller::waiter); });
}

void standby::start() {
  thread_ = start_thread(engine_, "missive.standby", [this] { run(); });
}

void standby::stop() noexcept {
  {
    const std::scoped_lock lock(mutex_);
    is_dismissed_ = true;
  }
  signal();
  if (thread_.joinable())
    thread_.join();
}

void standby::wake_by(time_point due) {
  if (due < wakes_at_.load())
    signal();
}

void standby::rouse() {
  if (!is_ticking_.load())
    signal();
}

void standby::signal() {
  {
    const std::scoped_lock lock(mutex_);
    is_signalled_ = true;
  }
  signals_.notify_one();
}

void standby::run() {
  const never_stall guard;
  std::chrono::milliseconds interval = tick;
  for (time_point next_look = time_point::max();;) {
    // Whoever changes something after it was looked at below finds these set, and signals.
    wakes_at_ = time_point::max();
    is_ticking_ = false;
    const time_point now = std::chrono::steady_clock::now();
    const time_point next_timer = engine_.clock.fire(now);
    if (now >= next_look) {
      interval = look_in() ? tick : std::min(2 * interval, longest_tick);
      next_look = time_point::max();
    }
    if (engine_.flow.has_stalls() || engine_.lanes.any_is_watched()) {
      interval = tick;
      next_look = std::min(next_look, now + tick);
    } else if (!engine_.workers.all_sleep()) {
      next_look = std::min(next_look, now + interval);
    } else {
      interval = tick;
      next_look = time_point::max();
    }

    std::unique_lock lock(mutex_);
    if (is_dismissed_)
      return;
    is_ticking_ = next_look <= now + tick;
    wakes_at_ = std::min(next_timer, next_look);
    signals_.wait_until(lock, wakes_at_.load(), [this] { return is_signalled_; });
    is_signalled_ = false;
  }
}

/// Returns whether it had to stand in for the workers.
bool standby::look_in() {
  engine_.lanes.send_waiting_values();
  engine_.outgoing.flush_all();
  engine_.flow.probe();
  if (engine_.workers.has_polled())
    return false;
  const time_point enough = std::chrono::steady_clock::now() + tick;
  do
    poll_runtime(engine_);
  while (engine_.communicate() && std::chrono::steady_clock::now() < enough);
  return true;
}

} // namespace missive::actors
