#include "actors/remote/flow_control.hpp"

#include "actors/engine.hpp"
#include "actors/remote/proxy.hpp"

#include <caf/blocking_actor.hpp>
#include <caf/scheduled_actor.hpp>

#include <bit>

namespace missive::actors {
namespace {

constexpr unsigned most_ticks_between_probes = 32;
constexpr unsigned ticks_until_warning = 30'000;
/// Ends a probe that has run into a ring that its origin is not part of.
constexpr std::uint64_t most_hops = 1024;

bool is_scoped(caf::abstract_actor& actor) {
  const auto* const blocking = dynamic_cast<caf::blocking_actor*>(&actor);
  return blocking != nullptr && std::string_view(blocking->name()) == "scoped_actor";
}

} // namespace

struct flow_control::stalled_thread {
  /// Whether `actor` may be unable to take a message until this stall ends.
  [[nodiscard]] bool holds_up(caf::abstract_actor& actor) const {
    if (std::ranges::find(actors, &actor) != actors.end())
      return true;
    // Nothing says which thread a scoped actor belongs to.
    return is_worker ? starts_no_turns : is_scoped(actor);
  }

  [[nodiscard]] bool waits_for_actor() const noexcept {
    return receiver != nullptr && !receiver->holds();
  }

  [[nodiscard]] wait_edge edge(int own_rank) const noexcept {
    return {receiver->remote_id(), receiver->rank(), own_rank, receiver->allowed()};
  }

  proxy* receiver;
  std::vector<caf::abstract_actor*> actors{};
  bool is_worker = false;
  bool starts_no_turns = false;
  unsigned ticks = 0;
};

void flow_control::stall(const condition& room, proxy* receiver,
                         const caf::strong_actor_ptr& sender) {
  if (never_stall::applies())
    return;
  stalled_thread self{receiver};
  worker* const turn = worker::in_turn();
  self.is_worker = turn != nullptr && &turn->pool() == &engine_.workers;
  if (self.is_worker) {
    self.actors = turn->running();
    self.starts_no_turns = scheduler::is_too_deep(*turn);
  } else if (sender) {
    self.actors.push_back(sender->get());
  }
  std::unique_lock lock(mutex_);
  stalls_.push_back(&self);
  ++count_;
  engine_.sentry.rouse();
  if (self.is_worker) {
    lock.unlock();
    engine_.workers.work_until(*turn, room);
    lock.lock();
  } else {
    relieved_.wait(lock, [&] { return room.holds() || engine_.workers.is_stopping(); });
  }
  std::erase(stalls_, &self);
  --count_;
}

void flow_control::relieve() {
  if (!has_stalls())
    return;
  engine_.workers.notify();
  const std::scoped_lock lock(mutex_);
  relieved_.notify_all();
}

void flow_control::on_credit(int rank, const repayment& credit) {
  if (const caf::strong_actor_ptr receiver = engine_.known->existing_proxy(rank, credit.actor)) {
    proxy::of(receiver).credit(credit.bytes);
    relieve();
  }
}

void flow_control::on_overdraft(const wait_edge& edge) {
  const caf::strong_actor_ptr receiver = engine_.known->existing_proxy(edge.actor_rank, edge.actor);
  if (receiver && proxy::of(receiver).allowed() == edge.allowed) {
    proxy::of(receiver).overdraw();
    relieve();
  }
}

void flow_control::probe() {
  if (!has_stalls())
    return;
  const std::scoped_lock lock(mutex_);
  for (stalled_thread* const each : stalls_) {
    if (!each->waits_for_actor())
      continue;
    const wait_edge origin = each->edge(engine_.rank);
    const unsigned ticks = ++each->ticks;
    if (std::has_single_bit(ticks) || ticks % most_ticks_between_probes == 0)
      engine_.outgoing.post(origin.actor_rank, record_kind::probe,
                            bytes_of(stall_probe{origin, origin, 0}));
    if (ticks == ticks_until_warning)
      log_line(format("rank {}: a send has waited for 30 s, because its receiver on rank {} takes "
                      "no messages. Does its thread wait for something else?",
                      engine_.rank, origin.actor_rank));
  }
}

/// A probe arrives after the messages that filled the window. So an idle actor has skipped them.
bool flow_control::waits_for_other_messages(caf::abstract_actor& actor) const {
  if (auto* const scheduled = dynamic_cast<caf::scheduled_actor*>(&actor))
    return scheduled->mailbox().blocked();
  auto* const blocking = dynamic_cast<caf::blocking_actor*>(&actor);
  return blocking != nullptr &&
         (blocking->mailbox().blocked() || (engine_.calm.is_awaited() && is_scoped(actor)));
}

void flow_control::on_probe(int rank, const stall_probe& question) {
  const caf::strong_actor_ptr actor = engine_.known->find_local(question.edge.actor);
  if (!actor)
    return;
  if (waits_for_other_messages(*actor->get()))
    return engine_.outgoing.post(rank, record_kind::overdraft, bytes_of(question.edge));

  std::unique_lock lock(mutex_);
  // A worker's newest stall is the one that its older ones wait under.
  const auto cause = std::find_if(stalls_.rbegin(), stalls_.rend(), [&](stalled_thread* each) {
    return each->waits_for_actor() && each->holds_up(*actor->get());
  });
  if (cause == stalls_.rend())
    return;
  const wait_edge next = (*cause)->edge(engine_.rank);
  lock.unlock();
  if (next == question.origin)
    on_overdraft(next);
  else if (question.hops < most_hops + static_cast<std::uint64_t>(engine_.size))
    engine_.outgoing.post(next.actor_rank, record_kind::probe,
                          bytes_of(stall_probe{next, question.origin, question.hops + 1}));
}

} // namespace missive::actors
