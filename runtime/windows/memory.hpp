#pragma once

#include "runtime/communicators/communicator.hpp"
#include "runtime/windows/part.hpp"
#include "transports/shared_heap.hpp"

#include <cstdlib>
#include <span>
#include <vector>

namespace missive::windows {

enum class flavor : std::uint8_t { created, allocated, shared, dynamic };

/// What one rank brings to a new window.
struct contribution {
  flavor kind;
  /// Of a created window.
  void* base = nullptr;
  std::size_t bytes = 0;
  std::int64_t unit = 1;
  /// Of memory that is allocated: a power of two.
  std::size_t alignment = 64;
  /// The parts of a shared window needn't follow each other, if every rank says so.
  bool allows_gaps = false;
};

/// Whether all members can map each other's memory.
[[nodiscard]] bool shares_memory(const communicator& team);

/// A window's memory, and as much of the other ranks' as this one can map. The ranks of a host
/// share one block, which has the locks and the allocated parts, so it costs each one mapping.
class window_memory {
public:
  window_memory(rank_actor& actor, int ranks);
  window_memory(const window_memory&) = delete;
  window_memory& operator=(const window_memory&) = delete;
  ~window_memory();

  /// Collective. It throws on all ranks or none. This rank's part is final before it returns on
  /// any.
  void set_up(communicator& team, const contribution& own, std::uint32_t number);

  [[nodiscard]] part& operator[](int rank) noexcept { return parts_[rank]; }
  [[nodiscard]] const part& operator[](int rank) const noexcept { return parts_[rank]; }

  /// Whether every rank maps every part, and so uses the CPU for atomic accesses.
  [[nodiscard]] bool is_mapped_by_all() const noexcept { return is_mapped_by_all_; }
  /// Zeros for `shared_locks` if all ranks share them, or else null.
  [[nodiscard]] std::byte* locks() const noexcept { return locks_; }
  [[nodiscard]] bool is_on_device() const noexcept { return is_on_device_; }

private:
  struct record;

  /// Returns false if a rank couldn't have the host's block.
  bool try_set_up(communicator& team, const contribution& own, std::uint32_t number, bool shares);
  [[nodiscard]] record describe(const contribution& own, std::uint32_t number, bool has_block);
  [[nodiscard]] std::byte* open_block(communicator& team, std::span<const int> neighbours,
                                      std::size_t bytes, std::size_t zeroed);
  [[nodiscard]] std::byte* map(const block_place& where) noexcept;
  [[nodiscard]] std::byte* allocate(std::size_t bytes, std::size_t alignment);
  void release() noexcept;

  std::vector<part> parts_;
  bool is_mapped_by_all_ = false;
  bool is_on_device_ = false;
  std::byte* locks_ = nullptr;
  shared_heap* heap_;
  /// The host's block, on the rank that allocated it.
  void* block_ = nullptr;
  std::vector<mapping> mappings_;
  std::vector<void*> private_blocks_;
};

} // namespace missive::windows
