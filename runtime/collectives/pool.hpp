#pragma once

#include <cstddef>

// Memory for coroutine frames, operations and scratch arrays. Each thread keeps what it frees, up
// to a limit, so a repeated collective neither calls the allocator nor faults pages in again.

namespace missive::collectives {

inline constexpr std::size_t pool_alignment = 64;

[[nodiscard]] void* pool_allocate(std::size_t bytes);
/// Any thread may free a block, giving the size that was asked for.
void pool_free(void* block, std::size_t bytes) noexcept;

/// Base of a class whose objects come from the pool.
struct pooled {
  // NOLINTNEXTLINE(misc-new-delete-overloads): the sized form below is its partner.
  static void* operator new(std::size_t bytes) { return pool_allocate(bytes); }
  static void operator delete(void* block, std::size_t bytes) noexcept { pool_free(block, bytes); }
};

} // namespace missive::collectives
