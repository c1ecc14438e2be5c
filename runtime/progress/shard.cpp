#include "runtime/progress/shard.hpp"

#include "runtime/progress/sleepers.hpp"
#include "runtime/rank_actor.hpp"

#include <algorithm>

namespace missive {
namespace {

/// Each peer gets an equal share, but enough to keep a stream of the largest eager messages going.
std::size_t credit_for_each_peer(const rank_options& options) {
  const auto limit = static_cast<std::size_t>(options.tuning.unmatched_limit);
  const std::size_t least = 2 * credit_cost(static_cast<std::size_t>(options.tuning.eager_limit));
  return std::max(limit / std::max(options.job_size - 1, 1U), std::min(least, limit));
}

} // namespace

shard::shard(unsigned index, transport& carrier, sleepers& asleep, const rank_options& options)
    : home_{*this,
            index,
            carrier.bell(),
            static_cast<std::size_t>(options.tuning.eager_limit),
            credit_for_each_peer(options),
            options.job_size},
      self_(options.self), endpoint_(carrier.open(index, *this)),
      any_thread_runs_user_code_(options.multithreaded), sleepers_(asleep), heap_(carrier.heap()) {}

bool shard::shares_host_with(peer_id peer) const noexcept {
  return peer == self_ || (heap_ != nullptr && heap_->is_shared_with(peer));
}

link& shard::open_link(peer_id peer) {
  if (peer != self_) {
    endpoint_->connect(peer);
    return *links_[peer];
  }
  if (!own_line_)
    own_line_ = std::make_unique<own_line>(home_, self_);
  return own_line_->conversation;
}

void shard::deliver_to_self() {
  while (own_line_->wire.has_frames()) {
    own_line_->wire.deliver();
    if (own_line_->conversation.out().is_stalled())
      resume_stalled();
  }
  // No ring comes with these frames, and this thread may leave without polling.
  if (has_suspended())
    home_.bell.nudge(index());
}

void shard::on_channel(peer_id peer, channel& opened) {
  if (peer >= links_.size())
    links_.resize(peer + 1);
  links_[peer] = std::make_unique<link>(home_, peer, opened);
}

bool shard::resume_stalled() {
  bool happened = false;
  std::erase_if(home_.stalled, [&](outbox* waiting) {
    happened |= waiting->resume();
    return !waiting->is_stalled();
  });
  home_.is_stalled.store(!home_.stalled.empty(), std::memory_order_relaxed);
  return happened || !is_stalled();
}

void shard::suspend(continuation& work) {
  owner_.run([&] { suspend_as_owner(work); });
}

void shard::suspend_as_owner(continuation& work) noexcept {
  suspended_.push(work);
  has_suspended_.store(true, std::memory_order_relaxed);
  suspended_are_armed_.store(false, std::memory_order_relaxed);
  home_.bell.nudge(index());
}

intrusive_queue<continuation> shard::take_ready(bool may_run_user_code) {
  intrusive_queue<continuation> ready;
  for (auto waiting = std::exchange(suspended_, {}); !waiting.empty();) {
    continuation& work = waiting.pop();
    const bool holds = work.holds();
    const bool runs_here = holds && (may_run_user_code || !work.runs_user_code);
    (runs_here ? ready : suspended_).push(work);
    if (holds && !runs_here && (home_.bell.listened() & only_shard(index())) != 0)
      sleepers_.wake_listeners(index());
  }
  has_suspended_.store(!suspended_.empty(), std::memory_order_relaxed);
  return ready;
}

bool shard::poll_and_resume(poller who) {
  // Taking the lock just to find nothing would hold up the thread that has work to do.
  if (who <= poller::choosy_waiter && is_armed() && !has_suspended() &&
      (home_.bell.rung() & only_shard(index())) == 0)
    return false;
  // Not in the command: the lock's holder may run that for us, but we resume what it finds.
  const bool may_run_user_code = !is_library_thread || any_thread_runs_user_code_.load();
  bool happened = false;
  intrusive_queue<continuation> ready;
  const auto command = [&] {
    if (who != poller::background)
      count_poll();
    happened = handle_events(who == poller::choosy_waiter);
    if (has_suspended())
      ready = take_ready(may_run_user_code);
  };
  if (who <= poller::choosy_waiter)
    owner_.try_run(command);
  else
    owner_.run(command);
  for (; !ready.empty(); happened = true)
    ready.pop().resume();
  return happened;
}

void shard::arm() {
  owner_.run([&] {
    endpoint_->arm();
    suspended_.for_each([](const continuation& work) { work.arm(); });
    suspended_are_armed_.store(true, std::memory_order_relaxed);
  });
}

bool shard::is_flushed() {
  bool flushed = false;
  owner_.run([&] { flushed = endpoint_->is_flushed(); });
  return flushed;
}

void shard::watch_open_work() {
  owner_.run([&] { home_.bell.watch(index(), is_stalled() || has_suspended()); });
}

void shard::wake_sleepers() {
  sleepers_.wake_satisfied();
  // Nothing would wake those who still sleep once this thread leaves.
  if (!is_armed()) {
    if ((home_.bell.watched() & only_shard(index())) != 0)
      home_.bell.watch(index(), false);
    home_.bell.nudge(index());
  }
}

} // namespace missive
