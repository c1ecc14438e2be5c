#include "actors/remote/account.hpp"

#include "actors/engine.hpp"

#include <caf/scheduled_actor.hpp>

namespace missive::actors {

account::account(engine& home, int rank, caf::actor_id id, caf::strong_actor_ptr receiver)
    : engine_(home), rank_(rank), id_(id), receiver_(std::move(receiver)) {
  if (!receiver_->get()->getf(caf::abstract_actor::is_detached_flag))
    scheduled_ = dynamic_cast<caf::scheduled_actor*>(receiver_->get());
}

void account::send_credit() noexcept {
  const repayment credit{id_, owed_.exchange(0, std::memory_order_relaxed)};
  if (credit.bytes != 0)
    engine_.outgoing.post(rank_, record_kind::credit, bytes_of(credit));
}

ref<account> ledger::find(caf::actor_id receiver) {
  if (const auto found = accounts_.find(receiver); found != accounts_.end())
    return found->second;
  caf::strong_actor_ptr actor = engine_.known->find(engine_.rank, receiver);
  if (!actor)
    return nullptr;
  if (accounts_.size() >= prune_at_) {
    std::erase_if(accounts_,
                  [](const auto& each) { return has_ended(*each.second->receiver()->get()); });
    prune_at_ = 2 * accounts_.size() + 16;
  }
  return accounts_[receiver] = make_ref<account>(engine_, rank_, receiver, std::move(actor));
}

} // namespace missive::actors
