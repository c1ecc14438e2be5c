#include "transports/verbs/verbs_endpoint.hpp"

#include "base/error.hpp"
#include "transports/net/sockets.hpp"

#include <sys/epoll.h>

namespace missive::verbs {

verbs_endpoint::verbs_endpoint(device& nic, unsigned shard, channel_listener& listener) noexcept
    : nic_(nic), shard_(shard), listener_(listener), extension_(nic.home().extension_of(shard)) {}

void verbs_endpoint::set_up(peer_id first_peer) try {
  watched_ = net::new_epoll();
  home_ = std::make_unique<channel_home>(nic_, shard_);
  watch(home_->queues.event_descriptor(), nullptr);
  home_->queues.request_events();
  extension_.watch(watched_.get());
} catch (const error& failure) {
  // The peer would wait for ever if the program went on.
  nic_.fail_connection(first_peer, failure.what());
  throw;
}

void verbs_endpoint::watch(int descriptor, verbs_channel* shaking_hands) {
  net::set_interest(watched_.get(), descriptor, EPOLLIN,
                    reinterpret_cast<std::uint64_t>(shaking_hands));
}

verbs_channel& verbs_endpoint::channel_to(peer_id peer) {
  if (!home_)
    set_up(peer);
  const auto [entry, is_new] = channels_.try_emplace(peer, *home_, peer);
  if (is_new)
    listener_.on_channel(peer, entry->second);
  return entry->second;
}

void verbs_endpoint::connect(peer_id peer) {
  channel_to(peer);
  extension_.dial(peer);
}

bool verbs_endpoint::poll() {
  bool happened = extension_.take_news();
  if (happened) [[unlikely]]
    handle_news();
  if (!home_)
    return happened;
  happened |= receive();
  home_->collect_sends();
  if (home_->may_resume) {
    resume_channels();
    happened = true;
  }
  return happened;
}

void verbs_endpoint::handle_news() {
  for (const net::connection& made : extension_.take_connections()) {
    verbs_channel& opened = channel_to(made.peer);
    opened.start_handshake(made.socket);
    watch(made.socket, &opened);
  }
  if (!home_)
    return;
  std::array<epoll_event, 64> events;
  const int count = ::epoll_wait(watched_.get(), events.data(), events.size(), 0);
  for (const epoll_event& event : std::span(events).first(std::max(count, 0))) {
    auto* const shaking_hands = static_cast<verbs_channel*>(event.data.ptr);
    if (shaking_hands == nullptr) {
      // Each request for events is good for one.
      if (home_->queues.take_events())
        armed_.store(false, std::memory_order_relaxed);
    } else if (!shaking_hands->continue_handshake()) {
      ::epoll_ctl(watched_.get(), EPOLL_CTL_DEL, shaking_hands->socket(), nullptr);
    }
  }
  extension_.watch(watched_.get());
}

bool verbs_endpoint::receive() {
  std::array<ibv_wc, shard_queues::batch> space;
  const auto completions = home_->queues.poll_receives(space);
  if (completions.empty())
    return false;
  // More may be left, from before the queue was armed.
  if (completions.size() == space.size())
    armed_.store(false, std::memory_order_relaxed);
  for (const ibv_wc& completion : completions)
    home_->by_number.at(completion.qp_num)->on_received(completion);
  home_->queues.repost(completions);
  return true;
}

void verbs_endpoint::resume_channels() {
  // Resuming a channel may free room for the others.
  while (std::exchange(home_->may_resume, false)) {
    resuming_.swap(home_->waiting);
    for (verbs_channel* const next : resuming_)
      next->resume();
    resuming_.clear();
  }
}

void verbs_endpoint::arm() {
  if (!is_armed())
    home_->queues.request_events();
  armed_.store(true, std::memory_order_relaxed);
}

bool verbs_endpoint::is_flushed() {
  bool flushed = true;
  for (auto& [peer, wire] : channels_)
    flushed &= wire.is_flushed();
  return flushed;
}

} // namespace missive::verbs
