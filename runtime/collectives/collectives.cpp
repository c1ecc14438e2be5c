#include "runtime/collectives/collectives.hpp"

#include "runtime/collectives/across.hpp"
#include "runtime/collectives/device_call.hpp"
#include "runtime/collectives/driver.hpp"
#include "runtime/collectives/slot_plans.hpp"
#include "runtime/diagnostics/collective_check.hpp"

// Sends each call to the shared slots, or else to the best algorithm over messages.

namespace missive::collectives {

/// The turns in the shared slots that a call has reserved.
struct booking {
  /// Null if the call uses messages.
  shared_slots* slots = nullptr;
  bool was_free = false;
  std::uint64_t first = 0;
  std::uint64_t turns = 0;

  [[nodiscard]] std::uint64_t last() const noexcept { return first + turns - 1; }
};

namespace {

template <class Call>
concept has_slot_plan = requires { sizeof(slot_plan<Call>); };

/// Up to here, taking GPU data through the host and the slots is quicker than messages are.
constexpr std::uint64_t most_staged_turns = 2;

std::uint64_t turns_for(std::size_t length, std::size_t capacity) noexcept {
  return length <= capacity ? 1 : ((length - 1) / capacity) + 1;
}

template <class Call>
booking book(exchange& self, const Call& call) {
  if constexpr (has_slot_plan<Call>) {
    const slot_plan<Call> plan(call, self.size());
    const std::size_t capacity = shared_slots::capacity_for(self.size());
    if (plan.fits(self.size(), capacity)) {
      const std::uint64_t turns = turns_for(plan.length, capacity);
      if (shared_slots* const slots = shared_slots::for_call(self.team(), self.turn_order(), turns))
        return {slots, slots->is_free(), slots->book(turns), turns};
    }
  }
  return {};
}

template <class Call>
task run_on_slots(exchange& self, const Call& call, booking booked) {
  shared_slots& slots = *booked.slots;
  if (!booked.was_free)
    co_await slots.queue(self, booked.first, booked.turns);
  if (!slots.is_mapped()) {
    co_await start_best(self, call);
    co_return;
  }
  const slot_plan<Call> plan(call, self.size());
  for (std::uint64_t index = 0; index < booked.turns; ++index) {
    const slot_step step(slots, plan, booked.first + index, index * slots.capacity());
    co_await self.until(step.turn());
    const errc outcome = step.finish();
    if (outcome != errc::ok && step.turn().is_refused()) [[unlikely]] {
      co_await start_best(self, call);
      slots.skip_to(booked.last());
      co_return;
    }
    self.note(outcome);
  }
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
task start_on_host(exchange& self, const Call& call, const booking& booked) {
  if constexpr (has_slot_plan<Call>)
    if (booked.slots != nullptr)
      return run_on_slots(self, call, booked);
  return start_on_messages(self, call);
}

/// Takes the first of the turns, only to send all ranks to messages.
task refuse_slots(exchange& self, booking booked) {
  if (!booked.was_free)
    co_await booked.slots->queue(self, booked.first, booked.turns);
  if (!booked.slots->is_mapped())
    co_return;
  const slot_turn turn(*booked.slots, booked.first, booked.slots->capacity());
  turn.refuse();
  co_await self.until(turn);
  turn.end();
}

/// The other ranks see nothing that a rank with its data on the host wouldn't do too.
template <class Call>
task run_on_device(exchange& self, const Call& original, booking booked) {
  device_call data(self);
  Call call = original;
  if (data.moves_to_host(call, booked.slots != nullptr && booked.turns <= most_staged_turns)) {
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
  if (booked.slots != nullptr && booked.slots->is_mapped())
    booked.slots->skip_to(booked.last());
}

/// For a blocking call whose first turn another rank has refused.
template <class Call>
[[gnu::noinline]] void fall_back(communicator& team, const Call& call, std::size_t length) {
  call_series& state = team.collective_state().blocking;
  const std::uint64_t untaken = turns_for(length, state.slots->capacity()) - 1;
  state.slots->skip_to(state.slots->book(untaken) + untaken - 1);
  --state.calls;
  run_blocking(team, [&](exchange& self) { return start_best(self, call); });
}

/// The same for a blocking call that needn't queue, without the cost of a coroutine. Returns false
/// if it did nothing.
template <class Call>
[[gnu::always_inline]] inline bool try_slots(communicator& team, const Call& call) {
  call_series& state = team.collective_state().blocking;
  shared_slots* const slots = state.slots.get();
  if (slots == nullptr || !slots->is_free() || team.trouble() != errc::ok ||
      is_on_device(team, call))
    return false;
  const slot_plan<Call> plan(call, team.size());
  if (!plan.fits(team.size(), slots->capacity()))
    return false;
  // Another rank may have had to queue, which takes a tag.
  ++state.calls;
  errc outcome = errc::ok;
  std::size_t offset = 0;
  do {
    const slot_step step(*slots, plan, slots->book(1), offset);
    step.turn().wait();
    outcome = std::max(outcome, step.finish());
    if (outcome != errc::ok && step.turn().is_refused()) [[unlikely]] {
      fall_back(team, call, plan.length);
      return true;
    }
    offset += slots->capacity();
  } while (offset < plan.length);
  if (outcome != errc::ok) [[unlikely]]
    fail_collective(outcome);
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
