// How a worker runs one actor. This depends on the inside of CAF's scheduled_actor.

#include "actors/scheduling/scheduler.hpp"
#include "runtime/recording/hooks.hpp"

#include <caf/scheduled_actor.hpp>
#include <caf/send.hpp>

namespace missive::actors {
namespace {

constexpr std::size_t messages_a_turn = 300;

caf::scheduled_actor* actor_of(caf::resumable& job) {
  return job.subtype() == caf::resumable::scheduled_actor ? static_cast<caf::scheduled_actor*>(&job)
                                                          : nullptr;
}

/// Skipped messages and streams need all of CAF's `resume`.
bool is_plain(caf::scheduled_actor& actor) noexcept {
  return actor.get_normal_queue().cache().empty() && actor.get_urgent_queue().cache().empty() &&
         actor.stream_managers().empty();
}

/// CAF's `resume`, without reading the clock after every few messages, which only streams need.
caf::resumable::resume_result resume(caf::scheduled_actor& actor, caf::execution_unit& host) {
  constexpr std::size_t quantum = 3;
  if (!actor.activate(&host))
    return caf::resumable::done;
  std::size_t handled = 0;
  caf::scheduled_actor::mailbox_visitor visit{&actor, handled, messages_a_turn};
  while (handled < messages_a_turn && actor.stream_managers().empty() &&
         actor.mailbox().new_round(quantum, visit).consumed_items)
    if (actor.finalize())
      return caf::resumable::done;
  if (handled > 0)
    actor.set_receive_timeout();
  if (!actor.stream_managers().empty())
    return actor.resume(&host, messages_a_turn);
  return actor.mailbox().try_block() ? caf::resumable::awaiting_message
                                     : caf::resumable::resume_later;
}

/// Runs `turn`, and books its time under the actor's name.
template <class Turn>
auto timed(const caf::scheduled_actor* actor, const Turn& turn) {
  if (!recording::is_on())
    return turn();
  const recording::stopwatch watch(actor != nullptr ? actor->name() : "(unnamed work)");
  return turn();
}

} // namespace

bool direct_call::try_take(caf::scheduled_actor& receiver, caf::mailbox_element_ptr& arrived) {
  if (actor != nullptr || !arrived->mid.is_normal_message() || !receiver.mailbox().try_unblock())
    return false;
  actor = &receiver;
  message = std::move(arrived);
  return true;
}

void direct_call::add(caf::mailbox_element_ptr arrived) {
  if (message)
    actor->get_normal_queue().push_back(std::move(message));
  actor->get_normal_queue().push_back(std::move(arrived));
}

void worker::exec_later(caf::resumable* job) {
  bool is_next = current == this;
  {
    const std::scoped_lock lock(lock_);
    is_next &= jobs_.empty();
    jobs_.push_back(job);
    pushed_.add();
  }
  if (current != this || pool_.workers_.size() > 1)
    pool_.offer(is_next);
}

caf::resumable* worker::pop() {
  if (!has_jobs())
    return nullptr;
  const std::scoped_lock lock(lock_);
  if (jobs_.empty())
    return nullptr;
  caf::resumable* const job = jobs_.front();
  jobs_.pop_front();
  popped_.add();
  return job;
}

void worker::run(caf::resumable& job) {
  caf::scheduled_actor* const actor = actor_of(job);
  running_.push_back(actor);
  const auto turn = [&] {
    return actor != nullptr ? resume(*actor, *this) : job.resume(this, messages_a_turn);
  };
  if (timed(actor, turn) == caf::resumable::resume_later)
    exec_later(&job);
  else
    intrusive_ptr_release(&job);
  end_turn();
  turns_ended_.add();
}

void worker::run(direct_call& call) {
  using result = caf::scheduled_actor::activation_result;
  // The directory keeps the actor alive until it ends, and its message after that.
  caf::scheduled_actor& actor = *call.actor;
  running_.push_back(&actor);
  const auto turn = [&] { return actor.activate(this, *call.message); };
  const result outcome = call.message && is_plain(actor) ? timed(&actor, turn) : result::skipped;
  if (outcome == result::skipped && call.message)
    actor.get_normal_queue().push_back(std::move(call.message));
  // Its credit leaves before a probe can find the actor idle.
  call.message.reset();
  if (outcome != result::terminated && !(is_plain(actor) && actor.mailbox().try_block())) {
    intrusive_ptr_add_ref(actor.ctrl());
    exec_later(&actor);
  }
  end_turn();
  calls_ended_.add();
}

void worker::run_deferred() {
  while (!after_turn_.empty()) {
    const std::function<void()> step = std::move(after_turn_.back());
    after_turn_.pop_back();
    step();
  }
}

inline void worker::end_turn() {
  if (!after_turn_.empty())
    run_deferred();
  sends_ = 0;
  running_.pop_back();
}

void scheduler::retire_queued() {
  while (caf::resumable* const job = find_job(*workers_.front())) {
    if (caf::scheduled_actor* const actor = actor_of(*job))
      retire(*actor);
    intrusive_ptr_release(job);
  }
}

void retire(caf::abstract_actor& actor) {
  using flags = caf::abstract_actor;
  if (actor.getf(flags::is_cleaned_up_flag))
    return;
  if (actor.getf(flags::is_detached_flag | flags::is_blocking_flag)) {
    // It has a thread of its own, which must do this itself.
    caf::anon_send_exit(actor.address(), caf::exit_reason::kill);
    return;
  }
  if (auto* const scheduled = dynamic_cast<caf::scheduled_actor*>(&actor)) {
    scheduled->context(actor.home_system().dummy_execution_unit());
    scheduled->quit(caf::exit_reason::user_shutdown);
    if (scheduled->finalize())
      return;
    // Its streams wait for others, which will never run again.
    scheduled->on_exit();
  }
  if (auto* const monitorable = dynamic_cast<caf::monitorable_actor*>(&actor))
    monitorable->cleanup(caf::exit_reason::user_shutdown, nullptr);
}

void retire(const caf::actor& actor) {
  if (actor)
    retire(*caf::actor_cast<caf::abstract_actor*>(actor));
}

} // namespace missive::actors
