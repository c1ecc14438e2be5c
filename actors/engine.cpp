#include "actors/engine.hpp"

#include "actors/scheduling/coordinator.hpp"
#include "actors/services/agent.hpp"
#include "actors/services/collectives.hpp"
#include "actors/services/numbers.hpp"

#include <caf/actor_system_config.hpp>

namespace missive::actors {
namespace {

// MPI's world has shard 0, so neither interface takes a shard from the other's thread.
constexpr unsigned actor_shard = shard_count - 1;

} // namespace

ref<communicator> private_communicator(communicator& world, unsigned home_shard) {
  constexpr auto key = static_cast<std::uint64_t>(caf::atom("actors"));
  return make_ref<communicator>(
      world.actor(), world.members(), world.rank(),
      communicator_identity{world.mint_private_child(key).context, home_shard});
}

engine::engine(job& facade, communicator& everyone, caf::actor_system_config& config, int threads)
    : owner(facade), runtime(everyone.actor()), rank(everyone.rank()), size(everyone.size()),
      world(&everyone), frames(private_communicator(everyone, actor_shard)),
      bulk(private_communicator(everyone, actor_shard)),
      team(private_communicator(everyone, actor_shard)), home(runtime.shard_at(actor_shard)),
      workers(*this, threads) {
  runtime.expect_threads(false);
  add_number_types(config);
  system = make_actor_system(*this, config);
  try {
    known = std::make_unique<directory>(*this);
    agent = make_agent(*this);
    collectives = make_collectives(*this);
    sentry.start();
    workers.start();
    losses.start();
  } catch (...) {
    close();
    throw;
  }
}

engine::~engine() {
  close();
}

void engine::halt() noexcept {
  workers.stop();
  sentry.stop();
  outgoing.close();
}

// No handler runs from here on. A supervisor would otherwise answer each end with a new actor.
void engine::close() noexcept {
  losses.stop();
  halt();
  incoming.close();
  pending.clear();
  clock.cancel_all();
  for (const auto& [address, destination] : mpi_destinations)
    retire(destination);
  mpi_destinations.clear();
  retire(std::exchange(collectives, nullptr));
  retire(std::exchange(agent, nullptr));
  if (known)
    known->close();
  workers.retire_queued();
  destroy_actor_system(std::move(system));
}

void engine::require_rank(int wanted, const char* call) const {
  if (wanted < 0 || wanted >= size)
    fail(errc::invalid_rank, "{}: there is no rank {} in this job of {}", call, wanted, size);
}

work_count engine::count_work() const {
  work_count total{collectives_asked.read(), collectives_answered.read()};
  total.finished += gpu_work_answered.load();
  total.created += gpu_work_asked.load();
  total.created += outgoing.records_sent() + incoming.records_of_the_dead();
  total.finished += incoming.records_handled();
  workers.add_work(total);
  clock.add_work(total);
  return total;
}

} // namespace missive::actors
