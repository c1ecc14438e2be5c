#include "actors/scheduling/coordinator.hpp"

#include "actors/engine.hpp"

#include <caf/actor_system_config.hpp>
#include <caf/scheduler/abstract_coordinator.hpp>

namespace missive::actors {
namespace {

/// CAF's name for a scheduler. The base class brings the printer that `aout` needs.
class coordinator final : public caf::scheduler::abstract_coordinator {
public:
  coordinator(caf::actor_system& owner, engine& parts) : abstract_coordinator(owner), home(parts) {}
  // Actors with threads of their own may have sent until just now.
  ~coordinator() override { home.workers.retire_queued(); }

  void init(caf::actor_system_config& given) override {
    abstract_coordinator::init(given);
    // Before any actor copies it. Only CAF's own network modules have a setter.
    const_cast<caf::node_id&>(system().node()) = make_node(home, home.rank);
  }

  void stop() override {
    home.workers.retire_queued();
    stop_actors();
  }

  void enqueue(caf::resumable* job) override { home.workers.enqueue(*job); }
  caf::actor_clock& clock() noexcept override { return home.clock; }

  engine& home;
};

} // namespace

std::unique_ptr<caf::actor_system> make_actor_system(engine& home,
                                                     caf::actor_system_config& config) {
  if (!config.module_factories.empty())
    fail(errc::invalid_argument,
         "job: the config loads a CAF module, but the job is the system's scheduler and network");
  config.module_factories.emplace_back(
      [&home](caf::actor_system& system) { return new coordinator(system, home); });
  auto system = std::make_unique<caf::actor_system>(config);
  config.module_factories.clear();
  system->await_actors_before_shutdown(false);
  return system;
}

// Each thread that has spawned an actor holds the system's logger until it exits, and the system's
// destructor waits for that. With a thread pool in the program it would wait for ever.
void destroy_actor_system(std::unique_ptr<caf::actor_system> system) {
  using namespace std::chrono_literals;
  system->scheduler().stop();
  system->await_detached_threads();
  caf::logger::set_current_actor_system(nullptr);
  // Those threads have said that they end, but may not have yet.
  for (auto pause = 10us; !system->logger().unique() && pause < 20ms; pause *= 2)
    std::this_thread::sleep_for(pause);
  if (!system->logger().unique())
    keep_until_exit(std::move(system));
}

engine& engine::of(caf::actor_system& system) {
  auto* const ours = dynamic_cast<coordinator*>(&system.scheduler());
  if (ours == nullptr)
    fail(errc::invalid_argument, "job::of: this actor system doesn't belong to a job");
  return ours->home;
}

} // namespace missive::actors
