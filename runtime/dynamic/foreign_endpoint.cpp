#include "runtime/dynamic/foreign_endpoint.hpp"

namespace missive {
namespace {

/// Beyond every `frame_kind`.
constexpr std::uint8_t farewell = 127;

} // namespace

foreign_endpoint::foreign_endpoint(std::unique_ptr<endpoint> domestic, shard& owner,
                                   channel_listener& listener, net::network_home& home,
                                   strangers& known)
    : joined_endpoint(home.bell(), owner.index()), owner_(owner), listener_(listener),
      known_(known), first_foreign_(home.job_size()), abroad_(home, owner.index(), *this) {
  first_ = std::move(domestic);
  networks_.push_back(&abroad_);
}

void foreign_endpoint::connect(peer_id peer) {
  if (peer < first_foreign_)
    first_->connect(peer);
  else
    abroad_.connect(peer);
}

void foreign_endpoint::on_channel(peer_id peer, channel& opened) {
  listener_.on_channel(peer, opened);
  envoys_.emplace_back(known_, peer, opened);
}

bool foreign_endpoint::take_leave() {
  bool is_free = true;
  for (envoy& each : envoys_) {
    if (abroad_.has_ended(each.peer))
      continue;
    if (!each.has_said_farewell && each.wire.reserve(0) != nullptr) {
      each.wire.commit(farewell, 0, {});
      each.wire.nudge();
      each.has_said_farewell = true;
    }
    is_free &= each.has_said_farewell &&
               (known_.has_left(each.peer) ||
                (!known_.depends_on(each.peer) && owner_.link_to(each.peer).out().is_idle()));
  }
  return is_free;
}

bool foreign_endpoint::envoy::on_frame(std::uint8_t kind, frame_header header,
                                       const std::byte* payload, std::size_t size) {
  if (kind != farewell) [[likely]]
    return next.on_frame(kind, header, payload, size);
  known.note_farewell(peer);
  return true;
}

} // namespace missive
