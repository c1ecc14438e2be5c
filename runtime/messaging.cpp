#include "runtime/messaging.hpp"

#include "runtime/device/transfers.hpp"
#include "runtime/progress/shard.hpp"
#include "runtime/rank_actor.hpp"
#include "runtime/recording/hooks.hpp"
#include "runtime/survival/consequences.hpp"
#include "runtime/survival/losses.hpp"

namespace missive {
namespace {

using phase = request::phase;

/// As the owner.
void receive_held(request& promise, shard& home, arrival::owner message) {
  link& from = *message->from;
  from.receive_held(promise, std::move(message));
  home.settle();
}

/// As the owner. What a rank has sent outlasts it, but nothing outlasts a revocation.
errc obstacle_to(const envelope& pattern, const mailbox& inbound, const arrival* found) noexcept {
  if (!inbound.is_guarded()) [[likely]]
    return errc::ok;
  const errc obstacle = survival::obstacle_to_receiving(pattern);
  return found == nullptr || obstacle == errc::revoked ? obstacle : errc::ok;
}

[[gnu::noinline]] void match_or_post(request& promise, shard& home) {
  if (device::holds(promise.data)) [[unlikely]]
    return device::start_receive(promise, {&home, promise.label});
  home.owner().run([&] {
    mailbox& inbound = home.inbound();
    arrival* const found = inbound.find_arrival(promise.label);
    if (const errc obstacle = obstacle_to(promise.label, inbound, found); obstacle != errc::ok)
      fail_receive(promise, obstacle);
    else if (found != nullptr)
      receive_held(promise, home, inbound.take(*found));
    else
      inbound.post(promise);
  });
}

/// As the owner.
std::optional<probed_message> look_for(const selector& from, probe_mode mode) {
  mailbox& inbound = from.home->inbound();
  arrival* const found = inbound.find_arrival(from.label);
  if (const errc obstacle = obstacle_to(from.label, inbound, found); obstacle != errc::ok)
      [[unlikely]]
    fail(obstacle, "{}",
         obstacle == errc::revoked ? "the communicator has been revoked"
                                   : "a rank that the message may come from has died");
  if (found == nullptr)
    return std::nullopt;
  return probed_message{found->label, found->terms.bytes,
                        mode == probe_mode::claim ? inbound.take(*found).release() : nullptr};
}

class next_arrival final : public condition {
public:
  next_arrival(const selector& from, std::uint64_t seen) noexcept : from_(from), seen_(seen) {}

  [[nodiscard]] bool holds() const noexcept override {
    return from_.home->inbound().arrivals() != seen_;
  }
  [[nodiscard]] wait_subject subject() const noexcept override { return {.probed = &from_.label}; }

private:
  const selector& from_;
  std::uint64_t seen_;
};

/// As the owner.
void withdraw(request& promise, shard& home) {
  if (promise.is_done() || promise.stage == phase::committed)
    return;
  if (promise.stage == phase::delegated) {
    withdraw(*promise.next, home);
    // What waits for that request is a continuation, which only a poll resumes.
    home.ring();
  } else if (promise.stage == phase::posted) {
    home.inbound().withdraw(promise);
    promise.bytes = 0;
    promise.cancelled = true;
    promise.finish();
  } else {
    promise.route->cancel(promise);
  }
}

} // namespace

bool detail::try_send_run(shard& home, peer_id peer, context_id context,
                          std::uint64_t source_and_tag, std::byte* data, std::size_t bytes) {
  const envelope label = envelope::from_words(context, source_and_tag);
  if (const ownership::bias owned(home.owner());
      owned && !cuda::may_be_loaded() && !recording::is_on()) [[likely]]
    if (link* const route = home.find_link(peer)) [[likely]]
      return route->out().try_send(label, {data, bytes, nullptr});
  return try_send(home, peer, label, {data, bytes, nullptr});
}

[[gnu::noinline]] bool detail::try_send(shard& home, peer_id peer, envelope label,
                                        const buffer& data) {
  if (device::holds(data))
    return false;
  bool sent = false;
  home.owner().run([&] {
    const std::uint64_t when = recording::is_on() ? recording::trace_time() : 0;
    sent = home.link_to(peer).out().try_send(label, data);
    if (recording::is_on() && sent)
      recording::note_send(when, peer, label, data.bytes);
    home.settle();
  });
  return sent;
}

void start_send(request& promise, const recipient& to, const buffer& data, send_mode mode) {
  if (device::holds(data)) [[unlikely]]
    return device::start_send(promise, to, data, mode);
  shard& home = *to.home;
  home.owner().run([&] {
    outbox& out = home.link_to(to.peer).out();
    // A rank that only sends hasn't yet seen the credit that came back.
    if (out.lacks_credit(data.bytes))
      home.handle_events();
    promise.begin(home.index(), phase::queued);
    promise.hold(data);
    promise.label = to.label;
    promise.mode = mode;
    if (recording::is_on())
      recording::note_send(recording::trace_time(), to.peer, to.label, data.bytes);
    out.start(promise);
    home.settle();
  });
}

void detail::post_receive(request& promise, shard& home, context_id context,
                          std::uint64_t source_and_tag) {
  promise.begin(home.index(), phase::posted);
  promise.label = envelope::from_words(context, source_and_tag);
  if (const ownership::bias owned(home.owner());
      owned && home.inbound().posts_at_once() && !cuda::may_be_loaded()) [[likely]]
    return home.inbound().post(promise);
  match_or_post(promise, home);
}

void start_receive(request& promise, arrival& claimed, const buffer& data,
                   const combiner* combine) {
  shard& home = claimed.from->home_shard();
  promise.begin(home.index());
  promise.hold(data);
  promise.combine = combine;
  if (device::holds(data)) [[unlikely]]
    return device::start_receive(promise, home, claimed);
  home.owner().run([&] { receive_held(promise, home, arrival::owner(&claimed)); });
}

void cancel(rank_actor& actor, request& promise) {
  shard& home = actor.shard_at(promise.shard);
  home.owner().run([&] {
    withdraw(promise, home);
    home.settle();
  });
}

std::optional<probed_message> try_probe(rank_actor& actor, const selector& from, probe_mode mode) {
  std::optional<probed_message> found;
  const auto look = [&] { found = look_for(from, mode); };
  from.home->owner().run(look);
  if (!found && actor.progress(only_shard(from.home->index())))
    from.home->owner().run(look);
  return found;
}

probed_message probe(rank_actor& actor, const selector& from, probe_mode mode) {
  shard& home = *from.home;
  for (;;) {
    std::optional<probed_message> found;
    std::uint64_t seen = 0;
    home.owner().run([&] {
      found = look_for(from, mode);
      seen = home.inbound().arrivals();
    });
    if (found)
      return *found;
    static_cast<void>(
        survival::wait_unless(actor, only_shard(home.index()), next_arrival(from, seen), [&] {
          return survival::obstacle_to_receiving(from.label) != errc::ok;
        }));
  }
}

} // namespace missive
