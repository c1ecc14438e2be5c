#pragma once

#include "transports/transport.hpp"
#include "transports/verbs/queue_pair.hpp"

#include <list>

namespace missive::verbs {

/// Reads a peer's pinned buffers into the program's, in order. It pins a few pieces at a time, each
/// while the ones before it travel. Only the thread that owns the shard may call it.
class reader {
public:
  explicit reader(device& nic) noexcept : nic_(nic) {}

  void add(std::byte* to, const remote_memory& from, std::size_t bytes);
  /// Posts as many pieces as there is room for.
  void advance(queue_pair& pair);
  void on_piece_read() noexcept;

  [[nodiscard]] bool is_idle() const noexcept { return copies_.empty(); }
  [[nodiscard]] bool has_result() const noexcept;
  /// Forgets the oldest copy, which has ended. Returns whether it failed.
  [[nodiscard]] bool take_result() noexcept;

private:
  struct copy {
    std::byte* to;
    remote_memory from;
    std::size_t unposted;
    unsigned pieces_under_way = 0;
    bool failed = false;
  };

  struct piece {
    pinned memory;
    copy* whole;
  };

  device& nic_;
  std::list<copy> copies_;
  std::vector<piece> pieces_;
};

} // namespace missive::verbs
