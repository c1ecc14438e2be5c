#include "runtime/collectives/driver.hpp"

#include "base/error.hpp"
#include "runtime/progress/shard.hpp"

#include <algorithm>
#include <new>

namespace missive::collectives {
namespace {

/// Call only while handling an exception.
errc code_of_exception() noexcept {
  try {
    throw;
  } catch (const error& failure) {
    return failure.code();
  } catch (const std::bad_alloc&) {
    return errc::out_of_memory;
  } catch (...) {
    // Anything else comes from a user function.
    return errc::invalid_operation;
  }
}

} // namespace

void fail_collective(errc outcome) {
  if (outcome == errc::truncated)
    fail(outcome,
         "the ranks' counts don't match: one sent more or less data than another expected");
  fail(outcome, "a message to or from another rank of the collective failed");
}

void run_blocking(communicator& team, function_ref<task(exchange&)> start) {
  exchange self(team, form::blocking);
  try {
    start(self).check();
  } catch (...) {
    self.abandon(code_of_exception());
    self.try_wait(self);
    self.finish();
    throw;
  }
  if (const errc outcome = self.finish(); outcome != errc::ok) [[unlikely]] {
    if (outcome == errc::device)
      fail(outcome, "{}", self.cause());
    fail_collective(outcome);
  }
}

void argument_keeper::keep(const datatype* type) {
  for (datatype_ref& place : first_types_) {
    if (!place)
      place = type;
    if (place == type)
      return;
  }
  further_types_.emplace_back(type);
}

void argument_keeper::keep(integers& list, int size) {
  if (!list)
    return;
  auto* const kept = lists_.add_array<std::int64_t>(size);
  for (int rank = 0; rank < size; ++rank)
    kept[rank] = list[rank];
  list = kept;
}

void argument_keeper::keep(blocks& data, int size) {
  keep(data.type);
  keep(data.counts, size);
  keep(data.displacements, size);
  if (data.types == nullptr)
    return;
  auto* const kept = lists_.add_array<const datatype*>(size);
  std::copy_n(data.types, size, kept);
  data.types = kept;
  for (int rank = 0; rank < size; ++rank)
    keep(data.types[rank]);
}

suspendable_operation::suspendable_operation(communicator& team, form how)
    : team_(&team), exchange_(team, how, &starts_) {
  promise_.begin(team.identity().home_shard);
  promise_.done.store(true, std::memory_order_relaxed);
}

// Calls park only as they start, and so in the order of the queue. The call before a parked one has
// yet to be resumed by the shard's owner, and so will see it.
void suspendable_operation::suspend(bool may_park) noexcept {
  shard& home = team_->actor().shard_at(promise_.shard);
  home.owner().run([&] {
    if (!may_park || !exchange_.paused().goal->is_far_off() || holds())
      return home.suspend_as_owner(*this);
    team_state& state = team_->collective_state();
    state.parked.push(*this);
    state.has_parked.store(true, std::memory_order_relaxed);
  });
}

void suspendable_operation::unpark_next() noexcept {
  shard& home = team_->actor().shard_at(promise_.shard);
  home.owner().run([&] {
    team_state& state = team_->collective_state();
    if (!state.parked.empty())
      home.suspend_as_owner(state.parked.pop());
    state.has_parked.store(!state.parked.empty(), std::memory_order_relaxed);
  });
}

// An algorithm only notes where it paused. It is handed over here, once it has left the stack,
// because another thread may then resume it, and even destroy the operation, at any moment.
template <class Step>
bool suspendable_operation::advance(Step step, bool may_park) noexcept {
  bool is_over = false;
  try {
    step();
    is_over = algorithm_.is_done();
    algorithm_.check();
  } catch (...) {
    exchange_.abandon(code_of_exception());
    algorithm_ = {};
    is_over = exchange_.holds();
  }
  if (!is_over) {
    suspend(may_park);
    return false;
  }
  algorithm_ = {};
  promise_.outcome = exchange_.finish();
  promise_.cause = exchange_.cause();
  return true;
}

void suspendable_operation::start() noexcept {
  promise_.begin(promise_.shard);
  // Nobody can be waiting for it yet.
  if (advance([&] { algorithm_ = start_algorithm(exchange_); }, true))
    promise_.done.store(true, std::memory_order_release);
}

void suspendable_operation::resume() noexcept {
  const auto step = [paused = exchange_.paused().algorithm] {
    // There is none if it threw, and only its messages were left to wait for.
    if (paused)
      paused.resume();
  };
  if (!advance(step, false))
    return;
  if (team_->collective_state().has_parked.load(std::memory_order_relaxed)) [[unlikely]]
    unpark_next();
  team_->actor().complete(promise_);
}

} // namespace missive::collectives
