#include "transports/verbs/verbs_channel.hpp"

#include "base/error.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstring>
#include <utility>

namespace missive::verbs {

void channel_home::collect_sends() noexcept {
  std::array<ibv_wc, shard_queues::batch> space;
  for (std::size_t count = space.size(); count == space.size();) {
    const auto completions = queues.poll_sends(space);
    for (const ibv_wc& completion : completions)
      by_number.at(completion.qp_num)->on_sent(completion);
    count = completions.size();
    may_resume |= count > 0;
  }
}

verbs_channel::verbs_channel(channel_home& home, peer_id peer) noexcept
    : home_(home), peer_(peer), reader_(home.nic) {
  max_payload = largest_payload;
}

template <class Action>
void verbs_channel::attempt(Action action) noexcept {
  try {
    action();
  } catch (const error& failure) {
    lose(failure.what());
  }
}

bool verbs_channel::peer_has_ended() const noexcept {
  pollfd control{socket_, POLLRDHUP, 0};
  return ::poll(&control, 1, 0) == 1;
}

void verbs_channel::lose(std::string_view reason) noexcept {
  if (std::exchange(stage_, stage::lost) == stage::lost)
    return;
  if (peer_has_ended())
    home_.nic.home().report_loss(peer_, "its process has ended");
  else
    home_.nic.fail_connection(peer_, reason);
}

void verbs_channel::say(const void* words, std::size_t bytes) const {
  // The socket's buffer is empty, so it takes these few bytes whole.
  if (::send(socket_, words, bytes, MSG_NOSIGNAL) != static_cast<ssize_t>(bytes))
    fail_with_errno("write to the control connection");
}

void verbs_channel::start_handshake(int socket) noexcept {
  socket_ = socket;
  attempt([&] {
    pair_.emplace(home_.nic, home_.queues);
    home_.by_number.emplace(pair_->number(), this);
    const calling_card card = pair_->card();
    say(&card, sizeof card);
  });
}

bool verbs_channel::continue_handshake() noexcept {
  if (stage_ == stage::lost)
    return false;
  attempt([&] {
    const ssize_t got = ::recv(socket_, greeting_.data() + heard_, greeting_.size() - heard_, 0);
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
      fail(errc::peer_failed, "the control connection ended before the queue pairs were joined");
    heard_ += std::max<ssize_t>(got, 0);
    if (stage_ == stage::awaiting_card && heard_ >= sizeof(calling_card)) {
      calling_card card;
      std::memcpy(&card, greeting_.data(), sizeof card);
      pair_->connect(card);
      stage_ = stage::awaiting_peer;
      say("", 1);
    }
    if (heard_ == greeting_.size())
      stage_ = stage::open;
  });
  home_.may_resume |= stage_ >= stage::open;
  return stage_ < stage::open;
}

inline std::byte* verbs_channel::place_at_once(std::size_t bytes) noexcept {
  if (stage_ != stage::open || backlog_ || !pair_->has_room())
    return nullptr;
  if (bytes <= pair_->inline_bytes()) {
    route_ = route::inline_send;
    return home_.scratch.data();
  }
  route_ = route::packet;
  return bytes <= pair_->packet_bytes() ? pair_->next_packet() : nullptr;
}

std::byte* verbs_channel::place_after_backlog(std::size_t bytes) noexcept {
  if (stage_ >= stage::open) {
    home_.collect_sends();
    post_what_waits();
    if (std::byte* const place = place_at_once(bytes))
      return place;
  }
  if (backlog_end_ + bytes > sizeof(backlog_bytes))
    return nullptr;
  if (!backlog_)
    backlog_ = std::make_unique_for_overwrite<backlog_bytes>();
  route_ = route::backlog;
  return backlog_->data() + backlog_end_;
}

std::byte* verbs_channel::reserve(std::size_t size) noexcept {
  frame_ = place_at_once(frame_bytes(size));
  if (frame_ == nullptr) [[unlikely]]
    frame_ = place_after_backlog(frame_bytes(size));
  return frame_ != nullptr ? frame_ + sizeof(frame_prefix) : nullptr;
}

void verbs_channel::commit(std::uint8_t kind, std::size_t size, frame_header header) noexcept {
  const frame_prefix prefix{header, size, kind};
  std::memcpy(frame_, &prefix, sizeof prefix);
  const std::size_t bytes = frame_bytes(size);
  sent_ += bytes;
  attempt([&] {
    if (route_ == route::inline_send) {
      pair_->send_inline(frame_, bytes, false);
    } else if (route_ == route::packet) {
      pair_->send_packet(bytes);
    } else {
      backlog_end_ += bytes;
      post_what_waits();
    }
  });
}

bool verbs_channel::try_send(std::uint8_t kind, frame_header header, const std::byte* payload,
                             std::size_t size) noexcept {
  return reserve_and_commit(*this, kind, header, payload, size);
}

void verbs_channel::send_backlog() {
  while (backlog_start_ < backlog_end_ && pair_->has_room()) {
    const std::byte* const start = backlog_->data() + backlog_start_;
    std::size_t bytes = backlog_end_ - backlog_start_;
    std::byte* const packet = pair_->next_packet();
    if (bytes <= pair_->inline_bytes()) {
      pair_->send_inline(start, bytes, false);
    } else if (packet != nullptr) {
      bytes = std::min(bytes, pair_->packet_bytes());
      std::memcpy(packet, start, bytes);
      pair_->send_packet(bytes);
    } else if (!pair_->awaits_completion() && pair_->inline_bytes() > 0) {
      // Other peers hold every packet, and may for long. This one needn't stand still.
      bytes = pair_->inline_bytes();
      pair_->send_inline(start, bytes, true);
    } else {
      return;
    }
    backlog_start_ += bytes;
  }
}

void verbs_channel::post_what_waits() noexcept {
  if (stage_ == stage::open)
    attempt([&] {
      send_backlog();
      if (!reader_.is_idle())
        reader_.advance(*pair_);
    });
  if (backlog_start_ == backlog_end_ || stage_ == stage::lost) {
    backlog_.reset();
    backlog_start_ = backlog_end_ = 0;
  }
  if ((backlog_ || !reader_.is_idle()) && !std::exchange(is_enlisted_, true))
    home_.waiting.push_back(this);
  // A copy that couldn't be pinned ends without a completion, and only a poll may report it.
  if (reader_.has_result() && !std::exchange(home_.may_resume, true))
    home_.nic.home().bell().ring(home_.shard);
}

void verbs_channel::resume() {
  is_enlisted_ = false;
  post_what_waits();
  while (reader_.has_result())
    sink->on_got(reader_.take_result());
}

bool verbs_channel::can_pin(const std::byte* data, std::size_t bytes, bool is_on_gpu) {
  return bytes >= static_cast<std::size_t>(home_.nic.home().tuning().rdma_threshold) &&
         (!is_on_gpu || home_.nic.reaches_gpu(data));
}

remote_memory verbs_channel::pin(std::uint32_t name, const std::byte* data, std::size_t bytes) {
  if (!can_pin(data, bytes, false))
    return {};
  pinned memory = home_.nic.pin(data, bytes, IBV_ACCESS_REMOTE_READ);
  if (!memory)
    return {};
  const remote_memory remote{reinterpret_cast<std::uint64_t>(data), {memory->rkey, bytes}};
  exposed_[name] = std::move(memory);
  return remote;
}

reach verbs_channel::reaches(const remote_memory& remote) {
  return remote.block.bytes != 0 ? reach::by_device : reach::none;
}

void verbs_channel::start_get(std::byte* to, const remote_memory& from, std::size_t bytes) {
  reader_.add(to, from, bytes);
  post_what_waits();
}

bool verbs_channel::succeeded(const ibv_wc& completion) noexcept {
  if (completion.status != IBV_WC_SUCCESS) [[unlikely]]
    lose(ibv().wc_status_str(completion.status));
  return stage_ != stage::lost;
}

void verbs_channel::on_received(const ibv_wc& completion) {
  if (!succeeded(completion))
    return;
  received_ += completion.byte_len;
  if (!parser_.parse({home_.queues.packet(completion.wr_id), completion.byte_len}, *sink))
    lose("a packet makes no sense");
}

void verbs_channel::on_sent(const ibv_wc& completion) noexcept {
  const bool was_read = pair_->retire(completion);
  if (succeeded(completion) && was_read)
    reader_.on_piece_read();
}

bool verbs_channel::is_flushed() noexcept {
  bool confirmed = backlog_end_ == 0;
  if (stage_ == stage::open)
    attempt([&] { confirmed &= pair_->confirm(); });
  // The device would take seconds to find out that the peer has ended.
  return confirmed || stage_ == stage::lost || peer_has_ended();
}

} // namespace missive::verbs
