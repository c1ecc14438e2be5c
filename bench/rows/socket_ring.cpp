#include "bench/rows/socket_ring.hpp"

#include "bench/rows/world.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <sys/socket.h>
#include <unistd.h>

namespace missive::bench {
namespace {

int open_socket() {
  const int made = ::socket(AF_INET, SOCK_STREAM, 0);
  const int on = 1;
  require(made >= 0 && ::setsockopt(made, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0, "socket");
  return made;
}

std::size_t moved_by(ssize_t result) {
  require(result > 0 || (result < 0 && errno == EAGAIN), "moving data through a socket");
  return result > 0 ? static_cast<std::size_t>(result) : 0;
}

} // namespace

socket_ring::socket_ring() : yields_(world_size() > 2) {
  const int rank = world_rank();
  const int ranks = world_size();
  const int listener = open_socket();
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* const name = reinterpret_cast<sockaddr*>(&address);
  socklen_t length = sizeof address;
  require(::bind(listener, name, length) == 0 && ::listen(listener, 1) == 0 &&
              ::getsockname(listener, name, &length) == 0,
          "listening on loopback");
  MPI_Sendrecv_replace(&address, sizeof address, MPI_BYTE, (rank + ranks - 1) % ranks, 0,
                       (rank + 1) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (ranks > 2 || rank == 0) {
    next_ = open_socket();
    require(::connect(next_, name, length) == 0, "connect");
  }
  previous_ = ranks > 2 || rank == 1 ? ::accept(listener, nullptr, nullptr) : ::dup(next_);
  if (next_ < 0)
    next_ = ::dup(previous_);
  require(previous_ >= 0 && next_ >= 0, "accept");
  ::close(listener);
}

socket_ring::~socket_ring() {
  ::close(next_);
  ::close(previous_);
}

void socket_ring::trade(std::span<const std::byte> out, std::span<std::byte> in) const {
  for (bool is_first = true; !out.empty() || !in.empty(); is_first = false) {
    if (yields_ && !is_first)
      sched_yield();
    if (!out.empty())
      out = out.subspan(moved_by(::send(next_, out.data(), out.size(), MSG_DONTWAIT)));
    if (!in.empty())
      in = in.subspan(moved_by(::recv(previous_, in.data(), in.size(), MSG_DONTWAIT)));
  }
}

} // namespace missive::bench
