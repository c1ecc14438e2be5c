#include "runtime/collectives/collectives.hpp"

#include "runtime/collectives/across.hpp"
#include "runtime/collectives/device_call.hpp"
#include "runtime/collectives/driver.hpp"
#include "runtime/collectives/slot_moves.hpp"
#include "runtime/collectives/slot_reductions.hpp"
#include "runtime/diagnostics/collective_check.hpp"

// Sends each call to the shared slots, or else to the best algorithm over messages.

namespace missive::collectives {

/// A call's place among those that use the shared slots.
struct booking {
  /// Null if the call uses messages.
  shared_slots* slots = nullptr;
  bool was_free = false;
  std::uint64_t place = 0;
};

namespace {

template <class Call>
concept has_slot_plan = requires { sizeof(slot_plan<Call>); };

/// Up to here, taking GPU data through the host and the slots is quicker than messages are.
constexpr std::uint64_t most_staged_turns = 2;

/// The turns that all ranks know a call to take.
template <class Plan>
std::uint64_t turns_of(const Plan& plan) noexcept {
  return !plan.is_uniform || plan.takes_at_most(1) ? 1 : ((plan.length - 1) / plan.piece_bytes) + 1;
}

template <class Call>
booking book(exchange& self, const Call& call) {
  if constexpr (has_slot_plan<Call>) {
    call_series& series = self.turn_order();
    if (self.team().is_inter() || !shared_slots::may_serve(series))
      return {};
    const slot_plan<Call> plan(call,
                               series.slots ? series.slots->sizes() : slot_sizes(self.team()));
    if (plan.fits())
      if (shared_slots* const slots = shared_slots::for_call(self.team(), series, turns_of(plan)))
        return {slots, slots->is_free(), slots->book()};
  }
  return {};
}

/// Programs give these more room than they need, and other libraries let them. It does no harm
/// where each block has a message of its own; algorithms that join blocks take this back.
template <class Call>
bool allows_spare_room(const Call& call) {
  if constexpr (std::same_as<Call, allgather>)
    return !call.all.is_regular() || (call.own && call.own.data().bytes < call.all(0).bytes);
  else if constexpr (std::same_as<Call, alltoall>)
    return !call.incoming.is_regular() ||
           (call.outgoing && call.outgoing(0).bytes < call.incoming(0).bytes);
  else
    return std::derived_from<Call, rooted_arguments> || std::same_as<Call, neighbour_trade>;
}

template <class Call>
task start_on_messages(exchange& self, const Call& call) {
  self.require_exact_sizes(!allows_spare_room(call));
  if constexpr (requires { start_across(self, call); })
    if (self.team().is_inter()) [[unlikely]]
      return start_across(self, call);
  return start_best(self, call);
}

template <class Call>
task run_on_slots(exchange& self, const Call& call, booking booked) {
  shared_slots& slots = *booked.slots;
  if (!booked.was_free)
    co_await slots.queue(self, booked.place);
  if (slots.is_mapped()) {
    const slot_plan<Call> plan(call, slots.sizes());
    slot_progress progress;
    while (!progress.is_over) {
      const slot_step step(slots, plan, progress);
      co_await self.until(step.turn());
      step.finish();
    }
    slots.leave(booked.place);
    self.note(progress.outcome);
    if (!progress.is_refused)
      co_return;
  }
  co_await start_on_messages(self, call);
}

template <class Call>
task start_on_host(exchange& self, const Call& call, const booking& booked) {
  if constexpr (has_slot_plan<Call>)
    if (booked.slots != nullptr)
      return run_on_slots(self, call, booked);
  return start_on_messages(self, call);
}

/// Takes a turn, only to send all ranks to messages.
task refuse_slots(exchange& self, booking booked) {
  if (!booked.was_free)
    co_await booked.slots->queue(self, booked.place);
  if (!booked.slots->is_mapped())
    co_return;
  const slot_turn turn(*booked.slots, 0, false);
  turn.publish(slot_turn::refusal);
  co_await self.until(turn);
  turn.end();
  booked.slots->leave(booked.place);
}

template <class Call>
bool is_worth_staging(const Call& call, const booking& booked) {
  if constexpr (has_slot_plan<Call>) {
    if (booked.slots != nullptr) {
      const slot_plan<Call> plan(call, booked.slots->sizes());
      return plan.is_uniform && plan.takes_at_most(most_staged_turns);
    }
  }
  return false;
}

/// The other ranks see nothing that a rank with its data on the host wouldn't do too.
template <class Call>
task run_on_device(exchange& self, const Call& original, booking booked) {
  device_call data(self);
  Call call = original;
  if (data.moves_to_host(call, is_worth_staging(call, booked))) {
    co_await data.perform();
    co_await start_on_host(self, call, booked);
    co_await data.write_back();
    co_return;
  }
  if (booked.slots != nullptr) {
    co_await data.perform();
    co_await refuse_slots(self, booked);
  }
  data.take_over();
  co_await start_on_messages(self, call);
  co_await data.perform();
}

/// For a blocking call whose first turn another rank has refused.
template <class Call>
[[gnu::noinline]] void fall_back(communicator& team, const Call& call) {
  --team.collective_state().blocking.calls;
  run_blocking(team, [&](exchange& self) { return start_on_messages(self, call); });
}

/// `run_on_slots` for a blocking call that needn't queue, without the cost of a coroutine. Returns
/// false if it did nothing.
template <class Call>
[[gnu::always_inline]] inline bool try_slots(communicator& team, const Call& call) {
  call_series& state = team.collective_state().blocking;
  shared_slots* const slots = state.slots.get();
  if (slots == nullptr || !slots->is_free() || team.trouble() != errc::ok ||
      is_on_device(team, call))
    return false;
  const slot_plan<Call> plan(call, slots->sizes());
  if (!plan.fits())
    return false;
  // Another rank may have had to queue, which takes a tag.
  ++state.calls;
  const std::uint64_t place = slots->book();
  slot_progress progress;
  do {
    const slot_step step(*slots, plan, progress);
    step.turn().wait();
    step.finish();
  } while (!progress.is_over);
  slots->leave(place);
  if (progress.is_refused) [[unlikely]]
    fall_back(team, call);
  else if (progress.outcome != errc::ok) [[unlikely]]
    fail_collective(progress.outcome);
  return true;
}

template <class Call>
task start_unchecked(exchange& self, const Call& call) {
  const booking booked = book(self, call);
  if (is_on_device(self.team(), call)) [[unlikely]]
    return run_on_device(self, call, booked);
  return start_on_host(self, call, booked);
}

template <class Call>
[[gnu::cold]] task run_checked(exchange& self, const Call& call) {
  co_await diagnostics::check_collective(self,
                                         diagnostics::collective_terms::of(call, self.rank()));
  co_await start_unchecked(self, call);
}

/// Checked calls never get slots, so `try_slots` needn't ask.
template <class Call>
task start_call(exchange& self, const Call& call) {
  if (self.team().trouble() != errc::ok) [[unlikely]]
    self.give_up();
  if (self.team().actor().options().tuning.check != 0 && !self.team().is_inter()) [[unlikely]]
    return run_checked(self, call);
  return start_unchecked(self, call);
}

} // namespace

template <class Call>
void run(communicator& team, const Call& call) {
  if constexpr (has_slot_plan<Call>)
    if (try_slots(team, call))
      return;
  run_blocking(team, [&](exchange& self) { return start_call(self, call); });
}

template <class Call>
operation_ptr make_operation(form how, communicator& team, const Call& call) {
  return std::make_unique<operation_for<Call>>(team, how, call, start_call<Call>);
}

#define MISSIVE_INSTANTIATE(Call)                                                                  \
  template void run(communicator&, const Call&);                                                   \
  template operation_ptr make_operation(form, communicator&, const Call&)

MISSIVE_INSTANTIATE(barrier);
MISSIVE_INSTANTIATE(broadcast);
MISSIVE_INSTANTIATE(gather);
MISSIVE_INSTANTIATE(gatherv);
MISSIVE_INSTANTIATE(scatter);
MISSIVE_INSTANTIATE(scatterv);
MISSIVE_INSTANTIATE(allgather);
MISSIVE_INSTANTIATE(alltoall);
MISSIVE_INSTANTIATE(reduce);
MISSIVE_INSTANTIATE(allreduce);
MISSIVE_INSTANTIATE(reduce_scatter);
MISSIVE_INSTANTIATE(scan);
MISSIVE_INSTANTIATE(exscan);
MISSIVE_INSTANTIATE(neighbour_trade);

} // namespace missive::collectives
