#include "actors/services/lanes.hpp"

#include "actors/engine.hpp"
#include "actors/remote/proxy.hpp"

#include <missive/actors/mailbox.hpp>

namespace missive::actors {
namespace {

/// Large enough to hide what a message costs, and small enough to have one for each rank.
constexpr std::size_t lane_bytes = 8000;

} // namespace

lane_set::lane_set(engine& home, caf::actor_id mailbox)
    : engine_(home), mailbox_(mailbox),
      lanes_(std::make_unique<detail::lane[]>(static_cast<std::size_t>(home.size))),
      destinations_(static_cast<std::size_t>(home.size)) {}

lane_set::~lane_set() = default;

/// Returns whether there was anything.
bool lane_set::send(int rank) {
  destination& to = destinations_[rank];
  std::byte* const end = lanes_[rank].end.load(std::memory_order_acquire);
  if (end == to.sent)
    return false;
  const never_stall guard;
  to.actor->get()->eq_impl(caf::make_message_id(), nullptr, nullptr, engine_.rank,
                           buffer<std::byte>(byte_view(std::exchange(to.sent, end), end)));
  return true;
}

void lane_set::make_room(int rank, std::size_t bytes) {
  destination& to = destinations_[rank];
  {
    const std::scoped_lock lock(mutex_);
    if (!to.actor)
      to.actor = engine_.known->proxy_for(rank, mailbox_);
    send(rank);
    if (const std::size_t size = std::max(bytes, lane_bytes); size != to.storage.size())
      to.storage = std::vector<std::byte>(size);
    to.sent = to.storage.data();
    lanes_[rank].end.store(to.sent, std::memory_order_relaxed);
    lanes_[rank].limit = to.sent + to.storage.size();
  }
  if (proxy& receiver = proxy::of(to.actor); !receiver.holds())
    engine_.flow.stall(receiver, &receiver, nullptr);
}

void lane_set::announce(int rank) {
  worker* const turn = worker::in_turn();
  {
    const std::scoped_lock lock(mutex_);
    if (turn != nullptr && watched_.empty())
      turn->after_turn([self = shared_from_this()] {
        const std::scoped_lock again(self->mutex_);
        self->stop_watching(false);
      });
    watched_.push_back(rank);
    lanes_[rank].is_watched.store(true, std::memory_order_relaxed);
    is_watched_ = true;
    // Nothing tells when this thread is done, so a lone value doesn't wait to find out.
    if (turn == nullptr)
      send(rank);
  }
  engine_.sentry.rouse();
}

bool lane_set::send_watched() {
  bool any = false;
  for (const int rank : watched_)
    any |= send(rank);
  return any;
}

void lane_set::stop_watching(bool from_other_thread) {
  for (const int rank : watched_)
    lanes_[rank].is_watched.store(false, std::memory_order_relaxed);
  // After this a value either is seen below, or its thread sees that the lane isn't watched.
  if (from_other_thread)
    fence_threads();
  send_watched();
  watched_.clear();
  is_watched_.store(false, std::memory_order_relaxed);
}

void lane_set::flush() {
  const std::scoped_lock lock(mutex_);
  send_watched();
}

void lane_set::look_in() {
  const std::scoped_lock lock(mutex_);
  if (!send_watched() && !watched_.empty() && light_fences_enabled.load())
    stop_watching(true);
}

void lane_sets::add(const std::shared_ptr<lane_set>& lanes) {
  const std::scoped_lock lock(mutex_);
  sets_.push_back(lanes);
}

void lane_sets::remove(const std::shared_ptr<lane_set>& lanes) {
  const std::scoped_lock lock(mutex_);
  std::erase(sets_, lanes);
}

void lane_sets::flush_all() {
  const std::scoped_lock lock(mutex_);
  for (const auto& each : sets_)
    each->flush();
}

void lane_sets::send_waiting_values() {
  const std::scoped_lock lock(mutex_);
  for (const auto& each : sets_)
    if (each->is_watched())
      each->look_in();
}

bool lane_sets::any_is_watched() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(sets_, [](const auto& each) { return each->is_watched(); });
}

} // namespace missive::actors
