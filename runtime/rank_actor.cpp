#include "runtime/rank_actor.hpp"

#include "runtime/progress/background_thread.hpp"
#include "runtime/progress/backoff.hpp"
#include "runtime/progress/shard.hpp"
#include "runtime/progress/sleepers.hpp"
#include "runtime/progress/statistics.hpp"
#include "runtime/recording/hooks.hpp"

#include <sys/single_threaded.h>

#include <algorithm>

namespace missive {
namespace {

using namespace std::chrono_literals;

// How many calls of `progress` have found nothing to do.
constinit thread_local unsigned idle_calls [[gnu::tls_model("initial-exec")]] = 0;

} // namespace

rank_actor::rank_actor(std::unique_ptr<transport> carrier, const rank_options& options)
    : options_(options), transport_(std::move(carrier)),
      sleepers_(std::make_unique<sleepers>(transport_->bell())) {
  // With threads about this takes milliseconds, so then the background thread does it.
  if (__libc_single_threaded != 0)
    enable_light_fences();
  for (unsigned index = 0; index < shard_count; ++index)
    shards_[index] = std::make_unique<shard>(index, *transport_, *sleepers_, options_);
  set_background_thread(true);
}

rank_actor::~rank_actor() {
  set_background_thread(false);
  shards_ = {};
}

void rank_actor::set_background_thread(bool running) {
  if (!running)
    background_.reset();
  else if (!background_)
    background_ = std::make_unique<background_thread>(*this, transport_->bell());
}

shared_heap* rank_actor::heap() const noexcept {
  return transport_->heap();
}

/// The shards that the calling thread looks after even while it waits for others. Touching
/// another thread's would take its bias away, so those are left to the background thread.
shard_set rank_actor::own_shards() const noexcept {
  if (!expects_threads_.load(std::memory_order_relaxed) || options_.tuning.background_progress == 0)
    return all_shards;
  shard_set own = 0;
  for (const auto& actor : shards_)
    if (actor->owner().is_biased_to_caller())
      own |= only_shard(actor->index());
  return own;
}

/// Those of `shards` that may have something to do.
shard_set rank_actor::unarmed(shard_set shards) const noexcept {
  shard_set result = transport_->bell().rung() & shards;
  for_each_bit(shards, [&](unsigned index) {
    if (!shards_[index]->is_armed() || shards_[index]->has_suspended())
      result |= only_shard(index);
  });
  return result;
}

inline bool rank_actor::poll(shard_set shards, bool is_choosy) {
  const auto who = is_choosy ? shard::poller::choosy_waiter : shard::poller::waiter;
  bool happened = false;
  for_each_bit(shards, [&](unsigned index) { happened |= shards_[index]->poll(who); });
  return happened;
}

bool rank_actor::progress(shard_set shards) {
  if (poll(shards))
    return true;
  if (++idle_calls % 16 == 0 && poll(unarmed(own_shards() & ~shards)))
    return true;
  pause_between_calls(options_.crowded);
  return false;
}

void rank_actor::wait(shard_set shards, const condition& goal) {
  backoff pace(options_.crowded, std::chrono::microseconds(options_.tuning.spin_microseconds));
  std::uint64_t idle_since = 0;
  const auto note_idling = [&] {
    if (recording::is_on())
      idle_since = recording::note_waiting(idle_since);
  };
  for (std::uint8_t busy_polls = 0;;) {
    bool happened = poll(shards, true);
    if (goal.holds())
      return;
    if (!happened) {
      note_idling();
      const backoff::advice advice = pace.pause();
      if (advice == backoff::advice::look_around)
        happened = poll(unarmed(own_shards() & ~shards));
      else if (advice == backoff::advice::sleep)
        happened = sleep(shards, goal);
      note_idling();
    } else if (++busy_polls == 0) {
      poll(unarmed(own_shards() & ~shards));
    }
    if (happened) {
      pace.reset();
      idle_since = 0;
    }
  }
}

/// Returns whether it handled anything, before or after.
bool rank_actor::sleep(shard_set shards, const condition& goal) {
  const shard_set listened = shards | own_shards();
  bool happened = false;
  const auto poll_thoroughly = [&](shard_set polled) {
    for_each_bit(polled,
                 [&](unsigned index) { happened |= shards_[index]->poll(shard::poller::woken); });
  };
  std::chrono::nanoseconds slept{};
  {
    sleepers::bed bed(*sleepers_, listened, goal);
    // Owning a shard, if only to arm it, is what makes its later owners see the bed.
    const shard_set to_arm = shards | unarmed(listened);
    for_each_bit(to_arm, [&](unsigned index) { shards_[index]->arm(); });
    goal.arm();
    poll_thoroughly(to_arm);
    bool armed = true;
    for_each_bit(to_arm, [&](unsigned index) { armed &= shards_[index]->is_armed(); });
    if (armed && !happened && !goal.holds()) {
      const auto start = std::chrono::steady_clock::now();
      bed.sleep();
      slept = std::chrono::steady_clock::now() - start;
    }
  }
  poll_thoroughly(unarmed(listened));
  if (slept != 0ns)
    missive::sleeping.add(static_cast<std::uint64_t>(slept.count()));
  return happened;
}

void rank_actor::suspend(unsigned shard_index, continuation& work) {
  shards_[shard_index]->suspend(work);
}

void rank_actor::complete(request& finished) {
  shard& home = *shards_[finished.shard];
  home.owner().run([&] {
    finished.done.store(true, std::memory_order_release);
    home.settle();
  });
}

void rank_actor::wake_satisfied() {
  sleepers_->wake_satisfied();
}

void rank_actor::expect_threads(bool any_runs_user_code) noexcept {
  expects_threads_.store(true, std::memory_order_relaxed);
  if (any_runs_user_code)
    for (const auto& actor : shards_)
      actor->let_any_thread_run_user_code();
}

void rank_actor::drain() {
  for (const auto& actor : shards_)
    wait_until(only_shard(actor->index()), [&] { return !actor->is_stalled(); });
  flush();
}

void rank_actor::flush() {
  // Nothing rings for this, so it polls.
  for (const auto& actor : shards_)
    for (auto pause = 10us; !actor->is_flushed(); pause = std::min(2 * pause, 1000us))
      if (!poll(all_shards))
        std::this_thread::sleep_for(pause);
}

} // namespace missive
