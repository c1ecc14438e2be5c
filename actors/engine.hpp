#pragma once

#include "actors/remote/casualties.hpp"
#include "actors/remote/directory.hpp"
#include "actors/remote/flow_control.hpp"
#include "actors/scheduling/completions.hpp"
#include "actors/scheduling/scheduler.hpp"
#include "actors/scheduling/standby.hpp"
#include "actors/scheduling/timers.hpp"
#include "actors/services/lanes.hpp"
#include "actors/services/quiescence.hpp"
#include "actors/wire/inbound.hpp"
#include "actors/wire/outbound.hpp"
#include "runtime/communicators/communicator.hpp"

#include <caf/actor_system.hpp>

namespace missive::actors {

class job;

/// A context beside `world` that no MPI communicator has. Every rank makes its own in one order.
[[nodiscard]] ref<communicator> private_communicator(communicator& world, unsigned home_shard);

/// One rank's CAF system and the parts that give it a scheduler and a network. They know each
/// other through it.
class engine {
public:
  engine(job& facade, communicator& everyone, caf::actor_system_config& config, int threads);
  ~engine();

  [[nodiscard]] static engine& of(caf::actor_system& system);

  /// Throws unless the job has such a rank. `call` is what the user called.
  void require_rank(int wanted, const char* call) const;

  /// Takes in what has arrived or finished, and runs no handler. Returns whether there was any.
  bool communicate(direct_call* first = nullptr) {
    const bool received = incoming.has_work() && incoming.receive(first);
    return (!pending.empty() && pending.run_ready()) || received;
  }

  /// Stops running handlers for good. Not from a handler.
  void halt() noexcept;

  [[nodiscard]] work_count count_work() const;

  /// Makes a `service`.
  template <class Service, class... Args>
  [[nodiscard]] caf::actor make_service(Args&&... arguments) {
    caf::actor_config config;
    return caf::make_actor<Service, caf::actor>(system->next_actor_id(), system->node(),
                                                system.get(), config, *this,
                                                std::forward<Args>(arguments)...);
  }

  job& owner;
  rank_actor& runtime;
  const int rank;
  const int size;
  /// MPI's.
  const ref<communicator> world;
  /// Frames, their attachments, and the collectives of actors. All three share one shard.
  const ref<communicator> frames;
  const ref<communicator> bulk;
  const ref<communicator> team;
  shard& home;

  completions pending{*this};
  scheduler workers;
  timers clock{*this};
  outbound outgoing{*this};
  inbound incoming{*this};
  flow_control flow{*this};
  casualties losses{*this};
  lane_sets lanes;
  quiescence calm{*this};
  standby sentry{*this};
  /// The collectives that actors have asked for, and those that were answered.
  tally collectives_asked;
  tally collectives_answered;
  /// The same for copies and watches of a GPU, which any thread may start.
  std::atomic<std::uint64_t> gpu_work_asked{0};
  std::atomic<std::uint64_t> gpu_work_answered{0};
  std::uint64_t mailboxes_made = 0;

  std::unique_ptr<caf::actor_system> system;
  std::unique_ptr<directory> known;
  caf::actor agent;
  caf::actor collectives;
  std::mutex mpi_mutex;
  std::map<std::pair<int, int>, caf::actor> mpi_destinations;

private:
  void close() noexcept;
};

} // namespace missive::actors
