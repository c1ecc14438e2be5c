#include "runtime/collectives/collectives.hpp"

#include "runtime/collectives/driver.hpp"
#include "runtime/collectives/slot_plans.hpp"

// Sends each call to the shared slots, or else to the best algorithm over messages.

namespace missive::collectives {
namespace {

template <class Call>
concept has_slot_plan = requires { sizeof(slot_plan<Call>); };

template <class Call>
task run_on_slots(exchange& self, const Call& call, shared_slots& slots, std::uint64_t turns) {
  const bool was_free = slots.is_free();
  const std::uint64_t first = slots.book(turns);
  if (!was_free)
    co_await slots.queue(self, first, turns);
  if (!slots.is_mapped()) {
    co_await start_best(self, call);
    co_return;
  }
  const slot_plan<Call> plan(call, self.size());
  for (std::uint64_t index = 0; index < turns; ++index) {
    const slot_step step(slots, plan, first + index, index * slots.capacity());
    co_await self.until(step.turn());
    self.note(step.finish());
  }
}

/// The same for a blocking call that needn't queue, without the cost of a coroutine. Returns false
/// if it did nothing.
template <class Call>
[[gnu::always_inline]] inline bool try_slots(communicator& team, const Call& call) {
  team_state& state = team.collective_state();
  shared_slots* const slots = state.slots.get();
  if (slots == nullptr || !slots->is_free())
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
    offset += slots->capacity();
  } while (offset < plan.length);
  if (outcome != errc::ok) [[unlikely]]
    fail_collective(outcome);
  return true;
}

template <class Call>
task start_call(exchange& self, const Call& call) {
  if constexpr (has_slot_plan<Call>) {
    const slot_plan<Call> plan(call, self.size());
    const std::size_t capacity = shared_slots::capacity_for(self.size());
    // Ranks may start persistent operations in different orders, which turns can't follow.
    if (self.how() != form::persistent && plan.fits(self.size(), capacity)) {
      const std::uint64_t turns = plan.length <= capacity ? 1 : ((plan.length - 1) / capacity) + 1;
      if (shared_slots* const slots = shared_slots::for_call(self.team(), turns))
        return run_on_slots(self, call, *slots, turns);
    }
  }
  return start_best(self, call);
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

} // namespace missive::collectives
