// The least work that moves a message between two ranks: no matching, no requests, no MPI.
// A link sends from, or receives into, the bytes at `offset` of the row's buffers.

#pragma once

#include "bench/rows/buffer.hpp"
#include "bench/rows/socket_ring.hpp"

#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace missive::bench {

struct link_ends {
  const buffer& out;
  const buffer& in;
  std::size_t size;
  std::size_t rank;
};

inline void copy_bytes(std::byte* to, const std::byte* from, std::size_t size) {
  // A call would cost as much as the rest of an 8-byte message.
  if (size == sizeof(std::uint64_t))
    std::memcpy(to, from, sizeof(std::uint64_t));
  else
    std::memcpy(to, from, size);
}

/// Both directions take turns in one cache line.
class line_link {
public:
  explicit line_link(const link_ends& ends) : ends_(ends) {
    if (ends.size > sizeof(line::payload))
      throw std::invalid_argument("a shared line holds at most 56 bytes");
  }

  void send(std::size_t offset) {
    copy_bytes(line_->payload.data(), ends_.out.data() + offset, ends_.size);
    line_->turn.publish(++turn_);
  }

  void receive(std::size_t offset) {
    line_->turn.await(++turn_);
    copy_bytes(ends_.in.data() + offset, line_->payload.data(), ends_.size);
  }

private:
  struct line {
    counter turn;
    std::array<std::byte, cache_line - sizeof(counter)> payload;
  };

  link_ends ends_;
  shared_mapping mapping_{sizeof(line)};
  line* line_ = mapping_.as<line>();
  std::uint64_t turn_ = 0;
};

/// A ring of slots each way. A long message goes in chunks, so that both cores copy at once.
class ring_link {
public:
  explicit ring_link(const link_ends& ends)
      : ends_(ends), chunk_(std::min(ends.size, chunk_for(ends.size))),
        header_(chunk_ + sizeof(counter) <= cache_line ? sizeof(counter) : cache_line),
        slot_size_(round_up(header_ + chunk_, cache_line)),
        slots_(slot_size_ == cache_line ? 1024 : 16), mapping_(page + (2 * slots_ * slot_size_)) {}

  void send(std::size_t offset) {
    for (std::size_t done = 0; done < ends_.size; done += chunk_) {
      if (sent_ == room_) {
        taken(1 - ends_.rank).await(sent_ - slots_ + 1);
        room_ = taken(1 - ends_.rank).read() + slots_;
      }
      const std::size_t at = slot(ends_.rank, sent_);
      copy_bytes(mapping_.as<std::byte>(at + header_), ends_.out.data() + offset + done,
                 std::min(chunk_, ends_.size - done));
      mapping_.as<counter>(at)->publish(++sent_);
    }
  }

  void receive(std::size_t offset) {
    for (std::size_t done = 0; done < ends_.size; done += chunk_) {
      const std::size_t at = slot(1 - ends_.rank, received_);
      mapping_.as<counter>(at)->await(++received_);
      copy_bytes(ends_.in.data() + offset + done, mapping_.as<std::byte>(at + header_),
                 std::min(chunk_, ends_.size - done));
      if ((received_ & ((slots_ / 4) - 1)) == 0)
        taken(ends_.rank).publish(received_);
    }
  }

private:
  static std::size_t chunk_for(std::size_t size) { return size < 200'000 ? 16384 : 32768; }

  [[nodiscard]] counter& taken(std::size_t reader) const {
    return mapping_.as<lone_counter>()[reader];
  }

  [[nodiscard]] std::size_t slot(std::size_t writer, std::uint64_t number) const {
    return page + (((writer * slots_) + (number & (slots_ - 1))) * slot_size_);
  }

  link_ends ends_;
  std::size_t chunk_;
  std::size_t header_;
  std::size_t slot_size_;
  std::size_t slots_; // a power of two
  shared_mapping mapping_;
  std::uint64_t sent_ = 0;
  std::uint64_t room_ = slots_;
  std::uint64_t received_ = 0;
};

class socket_link {
public:
  explicit socket_link(const link_ends& ends) : ends_(ends) {}

  void send(std::size_t offset) { ring_.trade({ends_.out.data() + offset, ends_.size}, {}); }
  void receive(std::size_t offset) { ring_.trade({}, {ends_.in.data() + offset, ends_.size}); }

private:
  link_ends ends_;
  socket_ring ring_;
};

/// Reaches the peer's buffers through the kernel.
class kernel_copier {
public:
  explicit kernel_copier(const link_ends& ends) {
    const int peer = 1 - static_cast<int>(ends.rank);
    const addresses mine{.process = getpid(), .out = ends.out.data(), .in = ends.in.data()};
    MPI_Sendrecv(&mine, sizeof mine, MPI_BYTE, peer, 0, &peer_, sizeof peer_, MPI_BYTE, peer, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    // Needed under Yama, and refused harmlessly without it.
    prctl(PR_SET_PTRACER, static_cast<unsigned long>(peer_.process), 0UL, 0UL, 0UL);
  }

  void push(std::byte* from, std::size_t offset, std::size_t size) const {
    copy(process_vm_writev, {from, size}, {peer_.in + offset, size});
  }

  void pull(std::byte* to, std::size_t offset, std::size_t size) const {
    copy(process_vm_readv, {to, size}, {peer_.out + offset, size});
  }

private:
  struct addresses {
    pid_t process;
    std::byte* out;
    std::byte* in;
  };

  template <class Call>
  void copy(Call call, iovec local, iovec remote) const {
    require(call(peer_.process, &local, 1, &remote, 1, 0) >= 0, "copying through the kernel");
  }

  addresses peer_{};
};

/// Reaches the peer's buffers directly, because they are in shared memory.
class mapped_copier {
public:
  explicit mapped_copier(const link_ends& ends)
      : peer_out_(ends.out.data_of(1 - static_cast<int>(ends.rank))),
        peer_in_(ends.in.data_of(1 - static_cast<int>(ends.rank))) {}

  void push(std::byte* from, std::size_t offset, std::size_t size) const {
    std::memcpy(peer_in_ + offset, from, size);
  }

  void pull(std::byte* to, std::size_t offset, std::size_t size) const {
    std::memcpy(to, peer_out_ + offset, size);
  }

private:
  std::byte* peer_out_;
  std::byte* peer_in_;
};

/// A single copy, of which the sender makes one half and the receiver the other.
template <class Copier>
class halves_link {
public:
  explicit halves_link(const link_ends& ends) : ends_(ends), copier_(ends) {}

  void send(std::size_t offset) {
    meet();
    copier_.push(ends_.out.data() + offset, offset, half_);
    meet();
  }

  void receive(std::size_t offset) {
    meet();
    copier_.pull(ends_.in.data() + offset + half_, offset + half_, ends_.size - half_);
    meet();
  }

private:
  void meet() {
    auto* const steps = mapping_.as<lone_counter>();
    steps[ends_.rank].publish(++step_);
    steps[1 - ends_.rank].await(step_);
  }

  link_ends ends_;
  Copier copier_;
  std::size_t half_ = ends_.size / 2 / cache_line * cache_line;
  shared_mapping mapping_{2 * sizeof(lone_counter)};
  std::uint64_t step_ = 0;
};

} // namespace missive::bench
