#include <missive/actors/job.hpp>

#include "actors/engine.hpp"
#include "actors/services/agent.hpp"
#include "actors/services/mpi_bridge.hpp"
#include "actors/wire/blocks.hpp"
#include "runtime/instance.hpp"

#include <caf/actor_system_config.hpp>

namespace missive::actors {
namespace {

constexpr int most_threads = 4096;

int checked_threads(int threads) {
  if (threads < 1 || threads > most_threads)
    fail(errc::invalid_argument, "job: actors need from 1 to {} threads, not {}", most_threads,
         threads);
  return threads;
}

} // namespace

/// The job's use of the process's runtime, which MPI may share.
class job::membership {
public:
  explicit membership(int threads) : runtime_(claim(threads)) { take_blocks_from(runtime_); }
  ~membership() { is_taken = false; }

  [[nodiscard]] communicator& world() const noexcept { return *runtime_.world(); }
  /// Without this the launcher takes the process's exit for a failure.
  void leave() { runtime_.release(); }

private:
  static inline constinit std::atomic<bool> is_taken{false};

  /// A job that is refused must not count as a user of the runtime.
  static instance& claim(int threads) {
    checked_threads(threads);
    if (is_taken.exchange(true))
      fail(errc::invalid_operation,
           "job: this process already has one. Find it with job::of(self->system())");
    try {
      return instance::acquire(false);
    } catch (...) {
      is_taken = false;
      throw;
    }
  }

  instance& runtime_;
};

job::job(int threads)
    : membership_(std::make_unique<membership>(threads)),
      default_config_(std::make_unique<caf::actor_system_config>()),
      engine_(std::make_unique<engine>(*this, membership_->world(), *default_config_, threads)) {}

job::job(caf::actor_system_config& config, int threads)
    : membership_(std::make_unique<membership>(threads)),
      engine_(std::make_unique<engine>(*this, membership_->world(), config, threads)) {}

job::job(communicator& world, caf::actor_system_config& config, int threads)
    : engine_(std::make_unique<engine>(*this, world, config, checked_threads(threads))) {}

job::~job() {
  const bool in_step = engine_->calm.wait_or_halt("the job's destructor");
  engine_.reset();
  if (membership_ && in_step)
    membership_->leave();
}

job& job::of(caf::actor_system& system) {
  return engine::of(system).owner;
}

int job::rank() const noexcept {
  return engine_->rank;
}

int job::size() const noexcept {
  return engine_->size;
}

caf::actor_system& job::system() const noexcept {
  return *engine_->system;
}

int job::rank_of_erased(const caf::actor_addr& actor) const {
  if (const auto found = engine_->known->rank_of(actor ? actor.node() : caf::node_id{}))
    return *found;
  fail(errc::invalid_argument, "rank_of: the handle is null, or its actor is not in this job");
}

job::found_actor job::spawn_erased(int rank, const std::string& type, caf::message arguments,
                                   const interface& wanted) {
  engine_->require_rank(rank, "spawn_on");
  return spawn_through_agent(*engine_, rank, type, std::move(arguments), wanted);
}

caf::error job::publish_erased(const std::string& name, caf::strong_actor_ptr actor,
                               const interface& offered) {
  if (!actor)
    fail(errc::invalid_argument, "publish: the handle for \"{}\" is null", name);
  return publish_name(*engine_, name, std::move(actor), offered);
}

job::found_actor job::lookup_erased(const std::string& name, std::chrono::milliseconds patience,
                                    const interface& wanted) {
  return look_up_name(*engine_, name, patience, wanted);
}

void job::wait_for_quiescence() {
  engine_->calm.wait("wait_for_quiescence");
}

caf::actor job::collectives() const {
  return engine_->collectives;
}

caf::actor job::mpi_destination(int rank, int tag) {
  engine_->require_rank(rank, "mpi_destination");
  if (tag < 0)
    fail(errc::invalid_argument, "mpi_destination: the tag is {}, but can't be negative", tag);
  const std::scoped_lock lock(engine_->mpi_mutex);
  caf::actor& destination = engine_->mpi_destinations[{rank, tag}];
  if (!destination)
    destination = make_mpi_destination(*engine_, rank, tag);
  return destination;
}

void job::forward_erased(caf::strong_actor_ptr receiver, int tag, int source, std::size_t width,
                         caf::message (*wrap)(int, int, detail::shared_bytes)) {
  if (!receiver || receiver->node() != system().node())
    fail(errc::invalid_argument, "forward_from_mpi: the receiver must be an actor of this rank");
  if (source != any_rank)
    engine_->require_rank(source, "forward_from_mpi");
  if (tag < any_tag)
    fail(errc::invalid_argument, "forward_from_mpi: the tag is {}, but can't be negative", tag);
  start_forwarding(*engine_, {std::move(receiver), source, tag, width, wrap});
}

} // namespace missive::actors
