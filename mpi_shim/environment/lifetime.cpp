#include "mpi_shim/environment/lifetime.hpp"

#include "mpi_shim/abi/only_mpi.hpp"
#include "mpi_shim/communicators/communicators.hpp"
#include "mpi_shim/dynamic/spawn.hpp"
#include "mpi_shim/point_to_point/buffered.hpp"
#include "mpi_shim/requests/leaks.hpp"
#include "mpi_shim/requests/request_table.hpp"
#include "mpi_shim/windows/window_object.hpp"
#include "runtime/instance.hpp"

#include <pthread.h>

#include <algorithm>

namespace missive::mpi {
namespace {

/// Held while the World model or a session begins or ends.
constinit std::mutex transition;
constinit std::atomic<lifetime> world_stage = lifetime::before_init;
int world_level = MPI_THREAD_SINGLE;
int open_sessions = 0;
pthread_t main_thread;

struct named_level {
  int level;
  std::array<char, 24> name;
};

constexpr std::array<named_level, 4> levels{{{MPI_THREAD_SINGLE, {"MPI_THREAD_SINGLE"}},
                                             {MPI_THREAD_FUNNELED, {"MPI_THREAD_FUNNELED"}},
                                             {MPI_THREAD_SERIALIZED, {"MPI_THREAD_SERIALIZED"}},
                                             {MPI_THREAD_MULTIPLE, {"MPI_THREAD_MULTIPLE"}}}};

void adopt(instance& runtime, int level) {
  // Other threads read these without a lock.
  if (process.runtime == nullptr) {
    process.runtime = &runtime;
    process.actor = &runtime.actor();
    process.thread_level = level;
  } else if (level > process.thread_level) {
    process.thread_level = level;
  }
}

void stop_running() {
  handle_table<comm_object>::withdraw_all();
  handle_table<window_object>::withdraw_all();
  process.stage.store(lifetime::finalized, std::memory_order_release);
}

/// Buffered and freed sends need this rank until their receivers have the data.
void finish_abandoned_requests() {
  process_buffer().abandon();
  for (request_object* const abandoned : request_table::take_abandoned()) {
    process.actor->wait_until(abandoned->shards(), [&] { return abandoned->is_done(); });
    request_table::destroy(*abandoned);
  }
}

} // namespace

void reject_not_running() {
  if (finalized())
    reject(MPI_ERR_OTHER, "called after MPI_Finalize");
  reject(MPI_ERR_OTHER, "called before MPI_Init{}",
         current_stage() == lifetime::finalized ? ", and after the last session has ended" : "");
}

bool initialized() {
  return world_stage.load() != lifetime::before_init;
}

bool finalized() {
  return world_stage.load() == lifetime::finalized;
}

int query_thread() {
  return world_stage.load() == lifetime::running ? world_level : process.thread_level;
}

bool is_thread_main() {
  return pthread_equal(pthread_self(), main_thread) != 0;
}

const char* thread_level_name(int level) {
  const auto* const found = std::ranges::find(levels, level, &named_level::level);
  if (found == levels.end())
    reject(MPI_ERR_ARG, "required is {}, which is not a thread level", level);
  return found->name.data();
}

std::optional<int> thread_level_named(std::string_view name) {
  for (const named_level& candidate : levels)
    if (name == candidate.name.data())
      return candidate.level;
  return std::nullopt;
}

void init(int* argc, char*** argv) {
  static_cast<void>(init_thread(argc, argv, MPI_THREAD_SINGLE));
}

int init_thread(int* /*argc*/, char*** /*argv*/, int level) {
  const std::lock_guard guard(transition);
  if (finalized())
    reject_not_running();
  if (initialized())
    reject(MPI_ERR_OTHER, "MPI is already initialized");
  thread_level_name(level);
  check_only_mpi();
  adopt(instance::acquire(level == MPI_THREAD_MULTIPLE), level);
  world_level = level;
  main_thread = pthread_self();
  open_predefined_communicators(*process.runtime);
  open_parent_communicator();
  process.stage.store(lifetime::running, std::memory_order_release);
  world_stage.store(lifetime::running);
  return level;
}

void finalize() {
  if (world_stage.load() != lifetime::running)
    reject_not_running();
  // Libraries clean up in these callbacks, so all of MPI must still work.
  for (const MPI_Comm comm : {MPI_COMM_SELF, MPI_COMM_WORLD})
    delete_attributes(to_object<comm_object>({comm, "comm"}));
  const std::lock_guard guard(transition);
  if (process.actor->options().tuning.check != 0 && open_sessions == 0)
    check_for_leaked_requests();
  // This serves buffered sends and freed requests until every rank has come here, and so has
  // received what it wanted. Waiting for them instead would hang on an unmatched message.
  process.runtime->release();
  world_stage.store(lifetime::finalized);
  if (open_sessions > 0)
    return handle_table<comm_object>::withdraw_predefined();
  // What nobody has received by now must not hold up the end of a later session.
  process_buffer().abandon();
  static_cast<void>(request_table::take_abandoned());
  stop_running();
}

int begin_session(std::optional<int> level) {
  const std::lock_guard guard(transition);
  if (process.runtime == nullptr) {
    check_only_mpi();
    main_thread = pthread_self();
  }
  adopt(instance::open_session(level == MPI_THREAD_MULTIPLE), level.value_or(MPI_THREAD_SINGLE));
  ++open_sessions;
  process.stage.store(lifetime::running, std::memory_order_release);
  return level.value_or(process.thread_level);
}

void end_session() {
  const std::lock_guard guard(transition);
  const bool is_last = --open_sessions == 0 && world_stage.load() != lifetime::running;
  if (is_last)
    finish_abandoned_requests();
  process.runtime->close_session();
  if (is_last)
    stop_running();
}

} // namespace missive::mpi
