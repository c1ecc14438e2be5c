#include "actors/remote/proxy.hpp"

#include "actors/engine.hpp"

#include <caf/detail/sync_request_bouncer.hpp>
#include <caf/system_messages.hpp>

// A link across ranks is one on each: between each actor and the proxy of the other. The proxy's
// end brings the exit message, so a link also works when the other's rank can say nothing more.

namespace missive::actors {
namespace {

constinit thread_local bool is_mirroring = false;

} // namespace

void proxy::enqueue(caf::mailbox_element_ptr message, caf::execution_unit* /*host*/) {
  const caf::type_erased_tuple& content = message->content();
  const std::uint32_t token = content.type_token();
  // CAF sends exit messages while it holds an actor's lock.
  const bool is_exit = token == caf::make_type_token<caf::exit_msg>();
  if (is_exit && is_exit_of_link(*message)) [[unlikely]]
    return;
  if (!holds() && !is_exit) [[unlikely]]
    engine_.flow.stall(*this, this, message->sender);
  // One that is gone may have outlived its engine.
  if (message->mid.is_request() && !is_gone_ && engine_.losses.are_possible()) [[unlikely]]
    engine_.losses.expect_response(rank_, message->sender, message->mid);
  if (is_gone_.load(std::memory_order_relaxed)) [[unlikely]]
    return actors::bounce(message->sender, message->mid);
  if (caf::error problem = engine_.outgoing.send(*this, *message, content, token)) [[unlikely]]
    report_undeliverable(engine_, *message, ctrl(), std::move(problem));
}

/// `send_exit` has no sender, and an actor that sends one by hand is still running.
bool proxy::is_exit_of_link(const caf::mailbox_element& message) const {
  return message.sender && has_ended(*message.sender->get()) &&
         message.sender->node() == home_system().node() &&
         message.content().get_as<caf::exit_msg>(0).source == message.sender;
}

void proxy::tell_link(record_kind kind, caf::abstract_actor& other) {
  if (is_mirroring || other.node() != home_system().node())
    return;
  engine_.known->expect_watcher(other.ctrl());
  engine_.outgoing.post(rank_, kind, bytes_of(actor_pair{other.id(), id_}));
}

bool proxy::add_backlink(caf::abstract_actor* other) {
  const bool added = monitorable_actor::add_backlink(other);
  if (added)
    tell_link(record_kind::link, *other);
  return added;
}

bool proxy::remove_backlink(caf::abstract_actor* other) {
  const bool removed = monitorable_actor::remove_backlink(other);
  if (removed)
    tell_link(record_kind::unlink, *other);
  return removed;
}

void proxy::kill_proxy(caf::execution_unit* host, caf::error reason) {
  is_gone_ = true;
  cleanup(std::move(reason), host);
  engine_.clock.cancel_timeouts(this);
  engine_.flow.relieve();
}

void proxy::credit(std::size_t cost) noexcept {
  const std::uint64_t repaid = std::min<std::uint64_t>(cost, overdraft_);
  overdraft_ -= repaid;
  allowed_ += cost - repaid;
}

void proxy::overdraw() noexcept {
  const std::uint64_t spent = spent_.load(std::memory_order_relaxed);
  if (spent < allowed_)
    return;
  overdraft_ += spent + window - allowed_;
  allowed_ = spent + window;
}

void mirror_link(directory& known, int rank, const actor_pair& actors, bool linked) {
  // The proxy is made even if the other has ended, since its rank expects it to be watched.
  const caf::strong_actor_ptr remote = known.find(rank, actors.of_sender);
  const caf::strong_actor_ptr local = known.find_local(actors.of_receiver);
  if (!local)
    return;
  is_mirroring = true;
  if (linked)
    local->get()->add_link(remote->get());
  else
    local->get()->remove_link(remote->get());
  is_mirroring = false;
}

void bounce(const caf::strong_actor_ptr& sender, caf::message_id id) {
  caf::detail::sync_request_bouncer{caf::error{}}(sender, id);
}

void report_undeliverable(engine& home, const caf::mailbox_element& message,
                          const caf::strong_actor_ptr& receiver, caf::error problem) {
  const caf::message_id id = message.mid;
  // The error takes the place of a response, and otherwise answers the message.
  const caf::strong_actor_ptr& told = id.is_response() ? receiver : message.sender;
  if (!told || !(id.is_request() || id.is_response()))
    log_line(format("rank {}: a message was lost: {}", home.rank, to_string(problem)));
  if (told)
    told->get()->eq_impl(id.is_response() ? id : id.response_id(), nullptr, nullptr,
                         std::move(problem));
}

} // namespace missive::actors
