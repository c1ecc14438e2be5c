#pragma once

#include <cstddef>
#include <utility>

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

/// Blocks that are freed together.
class scratch_list {
public:
  scratch_list() noexcept = default;
  scratch_list(const scratch_list&) = delete;
  scratch_list& operator=(const scratch_list&) = delete;
  ~scratch_list() { clear(); }

  [[nodiscard]] std::byte* add(std::size_t bytes);

  template <class T>
  [[nodiscard]] T* add_array(std::size_t count) {
    return reinterpret_cast<T*>(add(count * sizeof(T)));
  }

  void clear() noexcept {
    while (newest_ != nullptr) {
      header* const block = std::exchange(newest_, newest_->earlier);
      pool_free(block, block->bytes);
    }
  }

private:
  struct alignas(pool_alignment) header {
    header* earlier;
    std::size_t bytes;
  };

  header* newest_ = nullptr;
};

} // namespace missive::collectives
