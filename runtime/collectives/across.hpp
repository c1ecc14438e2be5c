#pragma once

#include "runtime/collectives/algorithms.hpp"

// The collectives of an intercommunicator. Their stages within a group are ordinary algorithms.

namespace missive::collectives {

task start_across(exchange& self, const barrier& call);
task start_across(exchange& self, const broadcast& call);
task start_across(exchange& self, const gather& call);
task start_across(exchange& self, const gatherv& call);
task start_across(exchange& self, const scatter& call);
task start_across(exchange& self, const scatterv& call);
task start_across(exchange& self, const allgather& call);
task start_across(exchange& self, const alltoall& call);
task start_across(exchange& self, const reduce& call);
task start_across(exchange& self, const allreduce& call);
task start_across(exchange& self, const reduce_scatter& call);

} // namespace missive::collectives
