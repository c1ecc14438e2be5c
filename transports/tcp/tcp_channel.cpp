#include "transports/tcp/tcp_channel.hpp"

#include "base/error.hpp"
#include "transports/net/sockets.hpp"
#include "transports/tcp/tcp_endpoint.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <cstring>

namespace missive::tcp {
namespace {

/// So that a flood starves no other channel.
constexpr int most_reads_a_poll = 8;

/// Sends or receives two pieces of memory. glibc's wrappers are cancellation points, which costs
/// two atomic operations a call and would let `pthread_cancel` unwind a shard's owner.
ssize_t transfer(long one_piece, long several, int socket, std::span<const std::byte> first,
                 std::span<const std::byte> second) noexcept {
  if (first.empty() || second.empty()) [[likely]] {
    const auto only = first.empty() ? second : first;
    return ::syscall(one_piece, socket, only.data(), only.size(), MSG_NOSIGNAL, nullptr, nullptr);
  }
  std::array pieces{iovec{const_cast<std::byte*>(first.data()), first.size()},
                    iovec{const_cast<std::byte*>(second.data()), second.size()}};
  msghdr message{};
  message.msg_iov = pieces.data();
  message.msg_iovlen = pieces.size();
  return ::syscall(several, socket, &message, MSG_NOSIGNAL);
}

bool is_temporary(int number) noexcept {
  return number == EAGAIN || number == EINTR || number == ENOBUFS || number == ENOMEM;
}

} // namespace

tcp_channel::tcp_channel(tcp_endpoint& home, peer_id peer) noexcept : home_(home), peer_(peer) {
  max_payload = largest_payload;
  takes_loans = true;
}

void tcp_channel::attach(int socket) noexcept {
  socket_ = socket;
  limit_ = capacity;
}

std::byte* tcp_channel::reserve(std::size_t size) noexcept {
  const std::size_t payload = next_frame_at(end_) + sizeof(frame_prefix);
  return payload + size <= limit_ ? output_.data() + payload : nullptr;
}

inline void tcp_channel::append(const frame_prefix& prefix) noexcept {
  const std::size_t start = next_frame_at(end_);
  std::memset(&output_[end_], 0, frame_alignment);
  std::memcpy(&output_[start], &prefix, sizeof prefix);
  end_ = start + sizeof prefix;
}

void tcp_channel::commit(std::uint8_t kind, std::size_t size, frame_header header) noexcept {
  const bool is_first = begin_ == end_;
  append({header, static_cast<std::uint32_t>(size), kind, frame_prefix::form::whole});
  end_ += size;
  if (std::exchange(expects_loan_, false) || is_blocked_) [[unlikely]]
    return;
  if (!burst_.is_under_way())
    home_.note_burst(*this);
  const bool waits = burst_.admits_delay() && end_ < batch_bytes && home_.promises_poll();
  if (!waits)
    write();
  if (is_first)
    burst_.mark_time();
}

bool tcp_channel::try_send(std::uint8_t kind, frame_header header, const std::byte* payload,
                           std::size_t size) noexcept {
  return reserve_and_commit(*this, kind, header, payload, size);
}

bool tcp_channel::lend(std::uint8_t kind, const std::byte* data, std::size_t size) noexcept {
  if (reserve(0) == nullptr)
    return false;
  append({{}, static_cast<std::uint32_t>(size), kind, frame_prefix::form::loan});
  loan_ = {data, size};
  is_borrowing = true;
  limit_ = 0;
  write_unless_blocked();
  return true;
}

void tcp_channel::end_burst() noexcept {
  burst_.end();
  write_unless_blocked();
}

void tcp_channel::write_unless_blocked() noexcept {
  if (!is_blocked_ && begin_ != end_)
    write();
}

void tcp_channel::write() noexcept {
  home_.expect_traffic();
  const std::size_t buffered = end_ - begin_;
  const std::size_t total = buffered + loan_.size();
  const ssize_t result =
      transfer(SYS_sendto, SYS_sendmsg, socket_, {output_.data() + begin_, buffered}, loan_);
  auto written = static_cast<std::size_t>(result);
  if (result < 0) [[unlikely]] {
    if (errno == EFAULT)
      die("a message's buffer is not in readable memory");
    // The switchboard decides whether the peer was free to go.
    written = is_temporary(errno) ? 0 : total;
  }
  written_ += written;
  begin_ += std::min(written, buffered);
  if (written >= buffered) {
    loan_ = loan_.subspan(written - buffered);
    begin_ = end_ = (end_ + written - buffered) % frame_alignment;
  }
  if (written == total) {
    is_borrowing = false;
    limit_ = capacity;
  }
  set_blocked(written != total);
}

void tcp_channel::set_blocked(bool blocked) noexcept {
  if (std::exchange(is_blocked_, blocked) != blocked)
    home_.update_interest(*this);
}

bool tcp_channel::read() try {
  if (!has_unread_)
    return read_socket();
  has_unread_ = false;
  has_unread_ = !input_.deliver(*sink);
  return true;
} catch (const error& failure) {
  if (failure.code() != errc::peer_failed)
    throw;
  close();
  home_.report_loss(peer_, failure.what());
  return true;
}

bool tcp_channel::read_socket() {
  for (int reads = 0; reads < most_reads_a_poll; ++reads) {
    const auto [landing, buffer] = input_.prepare(*sink);
    const ssize_t result = transfer(SYS_recvfrom, SYS_recvmsg, socket_, landing, buffer);
    if (result <= 0) {
      if (result < 0 && errno == EFAULT)
        die("a receive's buffer is not in writable memory");
      if (result == 0 || !is_temporary(errno))
        close();
      input_.accept(*sink, 0);
      return reads > 0 || is_closed_;
    }
    const auto count = static_cast<std::size_t>(result);
    read_ += count;
    has_unread_ = !input_.accept(*sink, count);
    if (has_unread_ || count < landing.size() + buffer.size())
      break;
  }
  return true;
}

/// Gives up on the peer. Writes fail from now on, which drops them.
void tcp_channel::close() {
  ::shutdown(socket_, SHUT_WR);
  if (is_blocked_)
    write();
  is_closed_ = true;
  home_.update_interest(*this);
  home_.give_up(std::exchange(socket_, -1));
}

bool tcp_channel::is_flushed() noexcept {
  if (socket_ < 0)
    return true;
  // The peer is probably waiting in the same way, for an acknowledgement that the kernel delays.
  const int on = 1;
  ::setsockopt(socket_, IPPROTO_TCP, TCP_QUICKACK, &on, sizeof on);
  // Exiting with unread input resets the connection, which discards what is unacknowledged.
  return begin_ == end_ && !is_borrowing && net::unacknowledged_bytes(socket_) == 0;
}

} // namespace missive::tcp
