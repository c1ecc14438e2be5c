#include "runtime/collectives/collectives.hpp"

#include "runtime/collectives/driver.hpp"
#include "runtime/collectives/shared_slots.hpp"

namespace missive::collectives {
namespace {

bool try_slots(shared_slots& slots, const barrier& /*call*/) {
  return slots.try_barrier();
}
bool try_slots(shared_slots& slots, const allreduce& call) {
  return slots.try_allreduce(call);
}

} // namespace

template <class Call>
void run(communicator& team, const Call& call) {
  team_state& state = team.collective_state();
  if constexpr (requires { try_slots(*state.slots, call); }) {
    if (state.slots && try_slots(*state.slots, call)) {
      // Another rank may have taken the long way, and with it a tag.
      ++state.calls;
      return;
    }
  }
  run_blocking(team, [&](exchange& self) { return start_best(self, call); });
}

template <class Call>
operation_ptr make_operation(form how, communicator& team, const Call& call) {
  const algorithm<Call> best = start_best;
  return std::make_unique<operation_for<Call>>(team, how, call, best);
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
