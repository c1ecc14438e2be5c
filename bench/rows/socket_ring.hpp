#pragma once

#include <cstddef>
#include <span>

namespace missive::bench {

/// TCP on loopback from each rank to the next, around a circle. Two ranks share one connection.
class socket_ring {
public:
  /// Collective.
  socket_ring();
  socket_ring(const socket_ring&) = delete;
  socket_ring& operator=(const socket_ring&) = delete;
  ~socket_ring();

  /// Sends `out` to the next rank while it receives `in` from the one before, and never sleeps.
  void trade(std::span<const std::byte> out, std::span<std::byte> in) const;

private:
  int next_ = -1;
  int previous_ = -1;
  bool yields_;
};

} // namespace missive::bench
