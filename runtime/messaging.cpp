#include "runtime/messaging.hpp"

#include "runtime/progress/shard.hpp"
#include "runtime/rank_actor.hpp"

namespace missive {
namespace {

using phase = request::phase;

void prepare_receive(request& promise, unsigned shard_index, const buffer& data,
                     const combiner* combine) noexcept {
  promise.begin(shard_index, phase::posted);
  promise.hold(data);
  promise.combine = combine;
}

/// As the owner.
std::optional<probed_message> look_for(const selector& from, probe_mode mode) {
  mailbox& inbound = from.home->inbound();
  arrival* const found = inbound.find_arrival(from.label);
  if (found == nullptr)
    return std::nullopt;
  return probed_message{found->label, found->terms.bytes,
                        mode == probe_mode::claim ? inbound.take(*found).release() : nullptr};
}

} // namespace

bool try_send(const recipient& to, const buffer& data) {
  bool sent = false;
  to.home->owner().run([&] { sent = to.home->link_to(to.peer).out().try_send(to.label, data); });
  return sent;
}

void start_send(request& promise, const recipient& to, const buffer& data, send_mode mode) {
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
    out.start(promise);
    home.tell_sleepers();
  });
}

void start_receive(request& promise, const selector& from, const buffer& data,
                   const combiner* combine) {
  shard& home = *from.home;
  prepare_receive(promise, home.index(), data, combine);
  promise.label = from.label;
  home.owner().run([&home, &promise] {
    mailbox& inbound = home.inbound();
    if (arrival* const found = inbound.find_arrival(promise.label)) {
      found->from->receive_held(promise, inbound.take(*found));
      home.tell_sleepers();
    } else {
      inbound.post(promise);
    }
  });
}

void start_receive(request& promise, arrival& claimed, const buffer& data) {
  link& from = *claimed.from;
  shard& home = from.home_shard();
  prepare_receive(promise, home.index(), data, nullptr);
  home.owner().run([&] {
    from.receive_held(promise, arrival::owner(&claimed));
    home.tell_sleepers();
  });
}

void cancel(rank_actor& actor, request& promise) {
  shard& home = actor.shard_at(promise.shard);
  home.owner().run([&] {
    if (promise.is_done() || promise.stage == phase::committed)
      return;
    if (promise.stage == phase::posted) {
      home.inbound().withdraw(promise);
      promise.bytes = 0;
      promise.cancelled = true;
      promise.finish();
    } else {
      promise.route->cancel(promise);
    }
    home.tell_sleepers();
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
    actor.wait_until(only_shard(home.index()), [&] { return home.inbound().arrivals() != seen; });
  }
}

} // namespace missive
