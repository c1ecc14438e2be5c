#pragma once

#include "bench/rows/buffer.hpp"

#include <algorithm>
#include <array>

namespace missive::bench {

inline constexpr std::size_t longest_window = 64;

/// How many messages of `size` bytes a stream keeps in flight. Each has a buffer of its own.
constexpr std::size_t window_length(std::size_t size) {
  return std::clamp<std::size_t>(4'000'000 / size, 2, longest_window);
}

/// One step of a stream: a window of messages, then an acknowledgement.
struct window {
  bool sends;
  int peer;
  /// The buffers to send from, or to receive into.
  std::byte* slots;
  std::size_t size;
  MPI_Comm communicator = MPI_COMM_WORLD;
  /// The acknowledgement takes the next tag.
  int tag = 0;

  void move() const {
    std::array<MPI_Request, longest_window> requests;
    const std::size_t length = window_length(size);
    const int count = static_cast<int>(size);
    for (std::size_t slot = 0; slot < length; ++slot)
      if (sends)
        MPI_Isend(slots + (slot * size), count, MPI_BYTE, peer, tag, communicator, &requests[slot]);
      else
        MPI_Irecv(slots + (slot * size), count, MPI_BYTE, peer, tag, communicator, &requests[slot]);
    MPI_Waitall(static_cast<int>(length), requests.data(), MPI_STATUSES_IGNORE);
    if (sends)
      MPI_Recv(nullptr, 0, MPI_BYTE, peer, tag + 1, communicator, MPI_STATUS_IGNORE);
    else
      MPI_Send(nullptr, 0, MPI_BYTE, peer, tag + 1, communicator);
  }
};

} // namespace missive::bench
