// When a rank may access which others, and how it waits for its accesses.

#include "runtime/collectives/collectives.hpp"
#include "runtime/survival/consequences.hpp"
#include "runtime/survival/losses.hpp"
#include "runtime/windows/agent.hpp"
#include "runtime/windows/window.hpp"

#include <algorithm>

namespace missive::windows {
namespace {

completion goal_of(bool remotely) noexcept {
  return remotely ? completion::remote : completion::local;
}

/// Completes what this thread has stored through a mapping, before it loads anything more.
void complete_stores() noexcept {
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

} // namespace

void window::progress() {
  team_->actor().progress(only_shard(team_->identity().home_shard));
}

bool window::has_died(int rank) const noexcept {
  return survival::has_died(team_->members()->peer(rank));
}

void window::require_alive(int rank) const {
  if (has_died(rank))
    survival::give_up_on(*team_, rank);
}

bool window::has_lost_an_origin() const noexcept {
  return misses_completion_ ||
         (team_->trouble() != errc::ok &&
          std::ranges::any_of(origins_, [this](int rank) { return has_died(rank); }));
}

bool window::holds_locks() {
  int last = last_locked_.load(std::memory_order_relaxed);
  if (last < 0 || hold_on(last) >= hold::shared)
    return last >= 0;
  int found = team_->size() - 1;
  while (found >= 0 && hold_on(found) < hold::shared)
    --found;
  // Unless another thread has locked meanwhile.
  last_locked_.compare_exchange_strong(last, found, std::memory_order_relaxed);
  return found >= 0;
}

void window::require_no_access_epoch() {
  if (has_started_.load(std::memory_order_relaxed))
    fail(errc::wrong_epoch, "this rank has started an access epoch and not completed it");
  if (has_locked_all())
    fail(errc::wrong_epoch, "this rank has locked all of the window and not unlocked it");
  if (holds_locks())
    fail(errc::wrong_epoch, "this rank has locked rank {} of the window and not unlocked it",
         last_locked_.load(std::memory_order_relaxed));
}

void window::check_closable() {
  require_no_access_epoch();
  if (has_posted_.load(std::memory_order_relaxed))
    fail(errc::wrong_epoch, "this rank has posted an exposure epoch and not waited for its end");
}

/// For an access that `may_access` doesn't allow as it is.
void window::open_access(int rank) {
  if (has_started_.load(std::memory_order_relaxed))
    fail(errc::wrong_epoch, "rank {} is not in the group that this access epoch started with",
         rank);
  if (epoch() != scope::locked_on_use)
    fail(errc::wrong_epoch, "no epoch allows an access to rank {}: lock it, start, or fence first",
         rank);
  std::atomic<hold>& held = memory_[rank].held;
  if (hold seen = hold::none; held.compare_exchange_strong(seen, hold::acquiring)) {
    try {
      agent_->origin.lock(rank, false);
    } catch (const error&) {
      held.store(hold::none);
      team_->actor().wake_satisfied();
      throw;
    }
    held.store(hold::shared);
    team_->actor().wake_satisfied();
  }
  team_->actor().wait_until(only_shard(team_->identity().home_shard),
                            [&] { return held.load() != hold::acquiring; });
}

void window::fence(bool opens_epoch) {
  check_closable();
  if (!memory_.is_mapped_by_all())
    agent_->origin.flush_all(completion::remote);
  barrier(*team_);
  set_epoch(opens_epoch ? scope::fenced : scope::none);
  agent_->origin.raise_fault();
}

void window::translate(const group& given, std::vector<int>& ranks) const {
  ranks.clear();
  for (int member = 0; member < given.size(); ++member) {
    const std::optional<int> rank = team_->members()->rank_of(given.peer(member));
    if (!rank)
      fail(errc::invalid_rank, "rank {} of the group has no part in the window", member);
    ranks.push_back(*rank);
  }
}

void window::post(const group& origins, bool unchecked) {
  if (has_posted_.load(std::memory_order_relaxed))
    fail(errc::wrong_epoch, "this rank has posted already, and not waited for that epoch's end");
  translate(origins, origins_);
  completions_due_ += origins_.size();
  has_posted_.store(true, std::memory_order_relaxed);
  if (!unchecked)
    for (const int rank : origins_)
      agent_->origin.tell(rank, verb::post);
}

void window::start(const group& targets, bool unchecked) {
  require_no_access_epoch();
  translate(targets, targets_);
  set_epoch(scope::none);
  has_started_.store(true, std::memory_order_relaxed);
  agent_->origin.expect_flushes(false);
  for (const int rank : targets_) {
    if (!unchecked)
      agent_->origin.await_post(rank);
    memory_[rank].held.store(hold::started, std::memory_order_release);
  }
}

void window::complete() {
  if (!has_started_.load(std::memory_order_relaxed))
    fail(errc::wrong_epoch, "this rank has not started an access epoch");
  client& origin = agent_->origin;
  // Only an answer says whether the target had the memory attached.
  if (is_dynamic_)
    origin.ask(targets_, verb::complete);
  for (const int rank : targets_) {
    if (!is_dynamic_)
      origin.tell(rank, verb::complete);
    memory_[rank].held.store(hold::none, std::memory_order_relaxed);
  }
  if (!memory_.is_mapped_by_all())
    origin.flush_all(completion::local);
  origin.expect_flushes(true);
  has_started_.store(false, std::memory_order_relaxed);
  origin.raise_fault();
}

void window::require_exposure() const {
  if (!has_posted_.load(std::memory_order_relaxed))
    fail(errc::wrong_epoch, "this rank has not posted an exposure epoch");
}

void window::wait() {
  require_exposure();
  const server& target = agent_->target;
  const bool has_ended = survival::wait_until_unless(
      team_->actor(), only_shard(team_->identity().home_shard),
      [&] { return target.completions() >= completions_due_; },
      [&] { return has_lost_an_origin(); });
  has_posted_.store(false, std::memory_order_relaxed);
  misses_completion_ = !has_ended;
  if (!has_ended)
    survival::give_up(errc::rank_failed, *team_);
}

bool window::test() {
  require_exposure();
  if (agent_->target.completions() < completions_due_)
    progress();
  if (has_lost_an_origin()) [[unlikely]] {
    wait();
    return true;
  }
  const bool has_ended = agent_->target.completions() >= completions_due_;
  has_posted_.store(!has_ended, std::memory_order_relaxed);
  return has_ended;
}

void window::lock(int rank, bool exclusive, bool unchecked) {
  if (has_started_.load(std::memory_order_relaxed) || has_locked_all()) [[unlikely]]
    require_no_access_epoch();
  if (hold_on(rank) != hold::none) [[unlikely]]
    fail(errc::wrong_epoch, "this rank has locked rank {} of the window already", rank);
  if (team_->trouble() != errc::ok) [[unlikely]]
    require_alive(rank);
  if (epoch() == scope::fenced) [[unlikely]]
    set_epoch(scope::none);
  if (unchecked)
    complete_stores();
  else if (locks_)
    locks_.lock(rank, exclusive);
  else
    agent_->origin.lock(rank, exclusive);
  const hold taken = exclusive ? hold::exclusive : hold::shared;
  memory_[rank].held.store(unchecked ? hold::unchecked : taken, std::memory_order_release);
  last_locked_.store(rank, std::memory_order_relaxed);
}

void window::unlock(int rank) {
  const hold held = hold_on(rank);
  if (has_locked_all()) [[unlikely]]
    fail(errc::wrong_epoch, "this rank has locked all of the window, and must unlock all of it");
  if (held < hold::shared) [[unlikely]]
    fail(errc::wrong_epoch, "this rank has not locked rank {} of the window", rank);
  bool has_waited = false;
  if (!memory_.is_mapped_by_all() && (locks_ || held == hold::unchecked))
    has_waited = agent_->origin.flush(rank, completion::remote);
  memory_[rank].held.store(hold::none, std::memory_order_relaxed);
  if (held == hold::unchecked) {
    complete_stores();
  } else if (locks_) {
    locks_.unlock(rank, held == hold::exclusive);
  } else {
    complete_stores();
    agent_->origin.ask({&rank, 1}, verb::unlock);
  }
  end_flush(has_waited);
}

void window::lock_all(bool unchecked) {
  require_no_access_epoch();
  if (unchecked) {
    complete_stores();
    set_epoch(scope::unchecked);
  } else if (locks_) {
    locks_.lock_all();
    set_epoch(scope::locked);
  } else {
    // Asking every rank would open a connection to each. Those that loads and stores can reach
    // give no sign of their first use.
    set_epoch(scope::locked_on_use);
    for (int rank = 0; rank < team_->size(); ++rank)
      if (rank == team_->rank() || memory_[rank].is_mapped)
        open_access(rank);
  }
}

void window::unlock_all() {
  if (!has_locked_all())
    fail(errc::wrong_epoch, "this rank has not locked all of the window");
  complete_stores();
  bool has_waited = false;
  if (epoch() == scope::locked_on_use) {
    targets_.clear();
    for (int rank = 0; rank < team_->size(); ++rank) {
      if (hold_on(rank) != hold::none) {
        memory_[rank].held.store(hold::none, std::memory_order_relaxed);
        targets_.push_back(rank);
      }
    }
    agent_->origin.ask(targets_, verb::unlock);
  } else if (!memory_.is_mapped_by_all()) {
    has_waited = agent_->origin.flush_all(completion::remote);
  }
  if (epoch() == scope::locked)
    locks_.unlock_all();
  set_epoch(scope::none);
  end_flush(has_waited);
}

/// A rank that polls its own part may be waiting for an order that only it can serve.
void window::end_flush(bool has_waited) {
  if (memory_.is_mapped_by_all())
    return let_others_run();
  if (!has_waited) {
    agent_->talks.home.poll(shard::poller::waiter);
    let_others_run();
  }
  agent_->origin.raise_fault();
}

void window::flush_orders(int rank, bool remotely) {
  if (!is_locked(rank)) [[unlikely]]
    fail(errc::wrong_epoch, "this rank has not locked rank {} of the window", rank);
  if (remotely && memory_[rank].is_mapped)
    complete_stores();
  end_flush(agent_->origin.flush(rank, goal_of(remotely)));
}

void window::flush_all(bool remotely) {
  if (!has_locked_all() && !holds_locks()) [[unlikely]]
    fail(errc::wrong_epoch, "this rank has not locked any rank of the window");
  const bool has_waited =
      !memory_.is_mapped_by_all() && agent_->origin.flush_all(goal_of(remotely));
  if (remotely)
    complete_stores();
  end_flush(has_waited);
}

void window::sync() {
  complete_stores();
  if (!memory_.is_mapped_by_all())
    agent_->talks.home.poll(shard::poller::waiter);
  let_others_run();
}

} // namespace missive::windows
