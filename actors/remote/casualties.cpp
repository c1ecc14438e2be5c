#include "actors/remote/casualties.hpp"

#include "actors/engine.hpp"
#include "actors/remote/proxy.hpp"
#include "runtime/survival/consequences.hpp"
#include "runtime/survival/losses.hpp"
#include "runtime/survival/tidings.hpp"

namespace missive::actors {

casualties::casualties(engine& home)
    : engine_(home), are_possible_(survival::has_arbiter(*home.frames)),
      is_dead_(static_cast<std::size_t>(home.size)) {
  survival::acknowledge_for_good(*home.frames);
}

void casualties::start() {
  if (!are_possible_)
    return;
  survival::observe_deaths([this](peer_id dead) {
    if (const std::optional<int> rank = engine_.frames->members()->rank_of(dead))
      engine_.outgoing.post(engine_.rank, record_kind::death, bytes_of(*rank));
  });
}

void casualties::stop() const noexcept {
  if (are_possible_)
    survival::observe_deaths(nullptr);
}

void casualties::expect_response(int rank, const caf::strong_actor_ptr& asker,
                                 caf::message_id request) {
  // The response to another rank's actor would never pass here.
  if (!asker || asker->node() != engine_.system->node())
    return;
  const std::scoped_lock lock(mutex_);
  if (requests_.size() >= prune_at_) {
    std::erase_if(requests_, [](const auto& each) { return each.second.asker->strong_refs == 0; });
    prune_at_ = (2 * requests_.size()) + 64;
  }
  requests_.insert_or_assign({asker->id(), request.request_id().integer_value()},
                             open_request{rank, asker.get(), request});
}

void casualties::note_response(caf::actor_id asker, caf::message_id response) {
  const std::scoped_lock lock(mutex_);
  requests_.erase({asker, response.request_id().integer_value()});
}

void casualties::on_death(int rank) {
  is_dead_[static_cast<std::size_t>(rank)].store(true);
  // First, so that a request is either found below or sees that its proxy is gone.
  engine_.known->on_death(rank);
  std::vector<open_request> unanswered;
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [name, request] : requests_)
      if (request.rank == rank)
        unanswered.push_back(request);
    std::erase_if(requests_, [&](const auto& each) { return each.second.rank == rank; });
  }
  for (const open_request& request : unanswered)
    bounce(request.asker.lock(), request.id);
  ++count_;
}

} // namespace missive::actors
