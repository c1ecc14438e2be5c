#include "runtime/instance.hpp"

#include "base/error.hpp"
#include "runtime/collectives/collectives.hpp"
#include "runtime/diagnostics/testimony.hpp"
#include "runtime/diagnostics/witness.hpp"
#include "runtime/dynamic/home.hpp"
#include "runtime/dynamic/ties.hpp"
#include "runtime/job_transport.hpp"
#include "runtime/progress/backoff.hpp"
#include "runtime/recording/ledger.hpp"
#include "runtime/survival/agreement.hpp"
#include "runtime/survival/losses.hpp"
#include "runtime/survival/tidings.hpp"

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <thread>

namespace missive {
namespace {

// Smaller buffers travel through the channel anyway, and aren't worth pages of their own.
constexpr std::size_t smallest_shared_buffer = 128 << 10;
constexpr std::size_t smallest_page = 4096;

constinit std::mutex users_mutex;

/// Has a context of its own, so that finalizing never passes for a collective of the program's.
ref<communicator> farewell_team(const communicator& world) {
  auto team = make_ref<communicator>(world.actor(), world.members(), world.rank(),
                                     communicator_identity{diagnostics::farewell_context(), 0});
  team->set_name(diagnostics::farewell_name);
  return team;
}

} // namespace

instance::instance(bool multithreaded) {
  const settings& tuning = process_settings();
  job_ = join_job();
  diagnostics::enrol(*job_);
  if (recording::is_on())
    recording::connect(*job_);
  job_info& info = job_->info();
  const auto self = static_cast<peer_id>(info.rank);
  const auto size = static_cast<unsigned>(info.size);
  if (info.crowded)
    expect_ranks_on_core(static_cast<unsigned>(info.hosts.count_on(info.hosts.host_of(info.rank))) /
                         std::max(std::thread::hardware_concurrency(), 1U));
  actor_ =
      std::make_unique<rank_actor>(open_job_transport(*job_, tuning),
                                   rank_options{self, size, info.crowded, multithreaded, tuning});
  own_home = {job_.get(), actor_.get()};
  survival::follow_notices(*job_, *actor_);
  // The job's id is random, which keeps the contexts of different jobs apart.
  const context_id world_context = info.id << 2;
  world_ = make_ref<communicator>(*actor_, make_ref<group>(0, info.size), info.rank,
                                  communicator_identity{world_context, 0});
  self_ = make_ref<communicator>(*actor_, make_ref<group>(self, 1), 0,
                                 communicator_identity{world_context + 2, 0});
}

instance& instance::enter(bool multithreaded) {
  prepare_to_throw();
  // Never destroyed: other threads and exit handlers may still call while the process ends.
  static instance& only = *new instance(multithreaded);
  if (multithreaded)
    only.actor_->expect_threads(true);
  if (only.users_ + only.sessions_ == 0)
    only.actor_->set_background_thread(true);
  return only;
}

instance& instance::acquire(bool multithreaded) {
  const std::scoped_lock lock(users_mutex);
  instance& only = enter(multithreaded);
  if (only.users_++ == 0) {
    const bool is_back = std::exchange(only.was_acquired_, true);
    // Peers that don't come back for more may be gone already.
    only.actor_->carrier().set_stage(is_back ? job_stage::leaving : job_stage::running);
    if (only.has_left_)
      only.job_->rejoin();
  }
  return only;
}

void instance::release() {
  const std::scoped_lock lock(users_mutex);
  if (--users_ > 0)
    return;
  actor_->carrier().set_stage(job_stage::leaving);
  // Until all have come here, a peer may need this rank to answer, or to read its memory.
  if (survival::is_enabled)
    survival::agreement(*farewell_team(*world_), {}).wait();
  else
    barrier(*farewell_team(*world_));
  leave_if_unused();
}

instance& instance::open_session(bool multithreaded) {
  const std::scoped_lock lock(users_mutex);
  instance& only = enter(multithreaded);
  if (only.sessions_++ == 0 && only.users_ == 0) {
    // A peer may exit as soon as its own sessions have ended.
    only.actor_->carrier().set_stage(job_stage::leaving);
    only.job_->rejoin();
  }
  return only;
}

void instance::close_session() {
  const std::scoped_lock lock(users_mutex);
  if (--sessions_ + users_ == 0)
    actor_->drain();
  leave_if_unused();
}

void instance::leave_if_unused() {
  if (users_ + sessions_ > 0)
    return;
  take_leave_of_other_jobs();
  actor_->flush();
  actor_->carrier().set_stage(job_stage::left);
  actor_->set_background_thread(false);
  if (recording::is_on())
    recording::report_all(actor_->carrier());
  job_->leave();
  has_left_ = true;
}

void* instance::allocate_buffer(std::size_t bytes, std::size_t alignment) {
  if (bytes >= smallest_shared_buffer && alignment <= smallest_page)
    if (void* const shared = actor_->heap()->allocate_buffer(bytes))
      return shared;
  void* address = nullptr;
  if (::posix_memalign(&address, std::max(alignment, sizeof(void*)), bytes) != 0)
    fail(errc::out_of_memory, "cannot allocate {} bytes", bytes);
  return address;
}

void instance::free_buffer(void* address) noexcept {
  if (!actor_->heap()->free_buffer(address))
    std::free(address);
}

} // namespace missive
