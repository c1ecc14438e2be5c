#include "actors/scheduling/timers.hpp"

#include "actors/engine.hpp"

#include <caf/sec.hpp>
#include <caf/system_messages.hpp>

// Timers are sent and destroyed outside the lock, since either may end an actor, which cancels its
// own.

namespace missive::actors {
namespace {

caf::mailbox_element_ptr timeout_message(caf::abstract_actor* self, caf::atom_value type,
                                         std::uint64_t id) {
  return caf::make_mailbox_element(self->ctrl(), caf::make_message_id(), {},
                                   caf::timeout_msg{type, id});
}

} // namespace

void timers::add(const key& name, timer fresh) {
  const time_point due = fresh.due;
  table::node_type replaced;
  {
    const std::scoped_lock lock(mutex_);
    if (engine_.workers.is_stopping() || (fresh.receiver && has_ended(*fresh.receiver->get())))
      return;
    if (const auto found = timers_.find(name); found != timers_.end())
      replaced = take(found);
    timers_.emplace(name, std::move(fresh));
    agenda_.emplace(due, name);
    delayed_.add(name.what == kind::message ? 1 : 0);
  }
  engine_.sentry.wake_by(due);
}

timers::table::node_type timers::take(table::iterator place) {
  agenda_.erase({place->second.due, place->first});
  return timers_.extract(place);
}

void timers::cancel(const key& first, const key& last) {
  std::vector<table::node_type> cancelled;
  const std::scoped_lock lock(mutex_);
  for (auto next = timers_.lower_bound(first); next != timers_.end() && next->first <= last;) {
    delivered_.add(next->first.what == kind::message ? 1 : 0);
    cancelled.push_back(take(next++));
  }
}

timers::time_point timers::fire(time_point now) {
  for (std::unique_lock lock(mutex_); !agenda_.empty();) {
    const auto [due, name] = *agenda_.begin();
    if (due > now)
      return due;
    {
      const table::node_type taken = take(timers_.find(name));
      lock.unlock();
      auto& [when, receiver, content, audience] = taken.mapped();
      if (name.what == kind::request)
        receiver->get()->eq_impl(caf::message_id{name.number}, receiver, nullptr,
                                 caf::sec::request_timeout);
      else if (receiver)
        receiver->enqueue(std::move(content), nullptr);
      else if (audience)
        audience.get()->enqueue(content->sender, content->mid, content->move_content_to_message(),
                                nullptr);
    }
    lock.lock();
    delivered_.add(name.what == kind::message ? 1 : 0);
  }
  return time_point::max();
}

void timers::add_work(work_count& total) const noexcept {
  total.created += delayed_.read();
  total.finished += delivered_.read();
}

void timers::set_ordinary_timeout(time_point due, caf::abstract_actor* self, caf::atom_value type,
                                  std::uint64_t id) {
  add({self->ctrl(), kind::ordinary, static_cast<std::uint64_t>(type)},
      {due, self->ctrl(), timeout_message(self, type, id)});
}

void timers::set_multi_timeout(time_point due, caf::abstract_actor* self, caf::atom_value type,
                               std::uint64_t id) {
  add({self->ctrl(), kind::multi, ++serial_}, {due, self->ctrl(), timeout_message(self, type, id)});
}

void timers::set_request_timeout(time_point due, caf::abstract_actor* self, caf::message_id id) {
  add({self->ctrl(), kind::request, id.integer_value()}, {due, self->ctrl(), nullptr});
}

void timers::cancel_ordinary_timeout(caf::abstract_actor* self, caf::atom_value type) {
  const key name{self->ctrl(), kind::ordinary, static_cast<std::uint64_t>(type)};
  cancel(name, name);
}

void timers::cancel_request_timeout(caf::abstract_actor* self, caf::message_id id) {
  const key name{self->ctrl(), kind::request, id.integer_value()};
  cancel(name, name);
}

void timers::cancel_timeouts(caf::abstract_actor* self) {
  cancel({self->ctrl(), kind::ordinary, 0}, {self->ctrl(), kind::beyond_last, 0});
}

void timers::schedule_message(time_point due, caf::strong_actor_ptr receiver,
                              caf::mailbox_element_ptr content) {
  const key name{receiver.get(), kind::message, ++serial_};
  add(name, {due, std::move(receiver), std::move(content)});
}

void timers::schedule_message(time_point due, caf::group target, caf::strong_actor_ptr sender,
                              caf::message content) {
  add({nullptr, kind::message, ++serial_},
      {due, nullptr,
       caf::make_mailbox_element(std::move(sender), caf::make_message_id(), {}, std::move(content)),
       std::move(target)});
}

void timers::cancel_all() {
  table cancelled;
  {
    const std::scoped_lock lock(mutex_);
    cancelled.swap(timers_);
    agenda_.clear();
    delivered_.add(delayed_.read() - delivered_.read());
  }
  // An actor that waits for a timer may hold a handle to itself, and nobody else knows of it.
  if (engine_.workers.is_stopping())
    for (const auto& [name, each] : cancelled)
      if (each.receiver)
        retire(*each.receiver->get());
}

} // namespace missive::actors
