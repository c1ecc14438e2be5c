#pragma once

#include "transports/shm/arena.hpp"
#include "transports/transport.hpp"

#include <optional>
#include <vector>

namespace missive::shm {

/// Copies to and from one peer's buffers: by mapping them if they lie in the arena, else through
/// the kernel. Only the thread that owns the shard may call it.
class peer_memory {
public:
  peer_memory(arena& shared, peer_id peer, bool kernel_allowed) noexcept;

  [[nodiscard]] reach reaches(const remote_memory& remote);
  bool get(std::byte* to, const remote_memory& from, std::size_t offset, std::size_t bytes);
  bool put(const std::byte* from, const remote_memory& to, std::size_t offset, std::size_t bytes);

private:
  [[nodiscard]] std::byte* mapped(const remote_memory& remote);
  [[nodiscard]] bool kernel_works();

  arena& arena_;
  const rank_slot& peer_;
  std::optional<bool> kernel_works_;
  // The most recently used last. Names are never reused, so an entry is never stale.
  std::vector<mapping> mappings_;
};

/// Lets the host's other ranks use kernel copies on this process.
void admit_kernel_copies(rank_slot& own, pid_t host_launcher);

} // namespace missive::shm
