#include "transports/tcp/tcp_endpoint.hpp"

#include "base/error.hpp"
#include "transports/net/sockets.hpp"

#include <sys/epoll.h>
#include <sys/syscall.h>

namespace missive::tcp {

tcp_endpoint::tcp_endpoint(net::network_home& home, unsigned shard, channel_listener& listener)
    : home_(home), switchboard_(home.extension_of(shard)), bell_(home.bell()), shard_(shard),
      has_background_thread_(home.tuning().background_progress != 0), listener_(listener) {}

tcp_channel& tcp_endpoint::channel_to(peer_id peer) {
  std::unique_ptr<tcp_channel>& place = channels_[peer];
  if (!place) {
    place = std::make_unique<tcp_channel>(*this, peer);
    listener_.on_channel(peer, *place);
  }
  return *place;
}

void tcp_endpoint::connect(peer_id peer) {
  (void)channel_to(peer);
  switchboard_.dial(peer);
}

void tcp_endpoint::take_connections() {
  for (const net::connection& made : switchboard_.take_connections()) {
    tcp_channel& opened = channel_to(made.peer);
    if (tcp_channel* const former = std::exchange(only_, epoll_ ? nullptr : &opened))
      update_interest(*former);
    if (!epoll_)
      epoll_ = net::new_epoll();
    opened.attach(made.socket);
    update_interest(opened);
  }
}

void tcp_endpoint::update_interest(tcp_channel& changed) noexcept try {
  // Being in the set adds a twelfth to the time of a small message.
  if (changed.is_closed() || (&changed == only_ && !changed.is_blocked() && !is_watched_))
    ::epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, changed.socket(), nullptr);
  else
    net::set_interest(epoll_.get(), changed.socket(),
                      changed.is_blocked() ? EPOLLIN | EPOLLOUT : EPOLLIN,
                      reinterpret_cast<std::uint64_t>(&changed));
} catch (const error& failure) {
  die(failure.what());
}

void tcp_endpoint::set_watched(bool watched) noexcept {
  is_watched_ = watched;
  if (only_ != nullptr)
    update_interest(*only_);
}

bool tcp_endpoint::poll() {
  bool happened = switchboard_.take_news();
  if (happened) [[unlikely]] {
    set_watched(false);
    armed_.store(false, std::memory_order_relaxed);
    take_connections();
  }
  end_bursts();
  if (!unread_.empty())
    happened |= read_leftovers();
  // The switchboard may have to wait for a core, so even an idle endpoint looks now and then.
  if (happened || eager_polls_ != 0 || ++lazy_polls_ == 0)
    happened |= ask_kernel();

  if (happened) {
    end_bursts();
    expect_traffic();
    if (!unread_.empty())
      armed_.store(false, std::memory_order_relaxed);
  } else if (eager_polls_ != 0 && --eager_polls_ == 0) {
    arm();
  }
  return happened;
}

void tcp_endpoint::end_bursts() noexcept {
  for (tcp_channel* sender : bursts_)
    sender->end_burst();
  bursts_.clear();
}

bool tcp_endpoint::read(tcp_channel& source) {
  if (source.has_unread() || source.is_closed())
    return false;
  const bool happened = source.read();
  if (source.has_unread())
    unread_.push_back(&source);
  return happened;
}

bool tcp_endpoint::read_leftovers() {
  std::erase_if(unread_, [](tcp_channel* source) {
    source->read();
    return !source->has_unread();
  });
  return true;
}

bool tcp_endpoint::ask_kernel() {
  if (only_ != nullptr && !only_->is_blocked())
    return read(*only_);
  if (!epoll_)
    return false;
  std::array<epoll_event, 32> events;
  const long count =
      ::syscall(SYS_epoll_pwait, epoll_.get(), events.data(), events.size(), 0, nullptr, 0);
  for (long index = 0; index < count; ++index) {
    auto& ready = *static_cast<tcp_channel*>(events[index].data.ptr);
    if (ready.is_blocked() && (events[index].events & EPOLLOUT) != 0)
      ready.write();
    if (events[index].events != EPOLLOUT)
      read(ready);
  }
  return count > 0;
}

void tcp_endpoint::arm() {
  end_bursts();
  if (epoll_ && !is_watched_) {
    set_watched(true);
    switchboard_.watch(epoll_.get());
  }
  eager_polls_ = 0;
  armed_.store(unread_.empty(), std::memory_order_relaxed);
}

bool tcp_endpoint::is_flushed() {
  expect_traffic();
  bool flushed = true;
  for (const auto& [peer, sender] : channels_)
    flushed &= sender->is_flushed();
  return flushed;
}

} // namespace missive::tcp
