#include "runtime/collectives/pool.hpp"

#include <array>
#include <bit>
#include <memory>
#include <new>
#include <utility>

namespace missive::collectives {
namespace {

constexpr std::size_t kept_bytes_limit = std::size_t{64} << 20;
// A thread that only frees, as the background thread does, would otherwise hoard small blocks.
constexpr unsigned kept_blocks_limit = 64;

/// Blocks have sizes that are powers of two; this is the exponent.
constexpr unsigned size_class(std::size_t bytes) noexcept {
  return std::bit_width((bytes - 1) | (pool_alignment - 1));
}

void* allocate_block(std::size_t bytes) {
  return ::operator new(bytes, std::align_val_t{pool_alignment});
}

void free_block(void* block) noexcept {
  ::operator delete(block, std::align_val_t{pool_alignment});
}

class block_cache {
public:
  block_cache() = default;
  block_cache(const block_cache&) = delete;
  block_cache& operator=(const block_cache&) = delete;
  ~block_cache() { clear(); }

  [[nodiscard]] void* take(unsigned exponent) noexcept {
    spare* const block = stacks_[exponent];
    if (block != nullptr) {
      stacks_[exponent] = block->below;
      kept_bytes_ -= std::size_t{1} << exponent;
    }
    return block;
  }

  void keep(void* block, unsigned exponent) noexcept {
    const std::size_t bytes = std::size_t{1} << exponent;
    // What was freed last is the likeliest to be wanted next.
    if (kept_bytes_ + bytes > kept_bytes_limit) [[unlikely]]
      clear();
    spare* const top = stacks_[exponent];
    const unsigned height = top != nullptr ? top->height + 1 : 1;
    if (height > kept_blocks_limit) [[unlikely]]
      return free_block(block);
    stacks_[exponent] = new (block) spare{top, height};
    kept_bytes_ += bytes;
  }

private:
  struct spare {
    spare* below;
    unsigned height;
  };

  [[gnu::noinline]] void clear() noexcept {
    for (unsigned exponent = 0; exponent < stacks_.size(); ++exponent)
      while (void* const block = take(exponent))
        free_block(block);
  }

  std::array<spare*, size_class(kept_bytes_limit) + 1> stacks_{};
  std::size_t kept_bytes_ = 0;
};

// Null until the thread first frees a block, and again once its destructors have run: an exit
// handler may still call a collective.
[[gnu::tls_model("initial-exec")]] thread_local block_cache* thread_cache = nullptr;

[[gnu::noinline]] void open_thread_cache() noexcept {
  struct closer {
    void operator()(block_cache* /*cache*/) const noexcept {
      delete std::exchange(thread_cache, nullptr);
    }
  };
  thread_local const std::unique_ptr<block_cache, closer> owner(thread_cache =
                                                                    new (std::nothrow) block_cache);
}

} // namespace

void* pool_allocate(std::size_t bytes) {
  if (bytes > kept_bytes_limit) [[unlikely]]
    return allocate_block(bytes);
  const unsigned exponent = size_class(bytes);
  if (thread_cache != nullptr) [[likely]]
    if (void* const block = thread_cache->take(exponent)) [[likely]]
      return block;
  return allocate_block(std::size_t{1} << exponent);
}

void pool_free(void* block, std::size_t bytes) noexcept {
  if (thread_cache != nullptr && bytes <= kept_bytes_limit) [[likely]]
    return thread_cache->keep(block, size_class(bytes));
  free_block(block);
  open_thread_cache();
}

std::byte* scratch_list::add(std::size_t bytes) {
  std::size_t total = 0;
  if (__builtin_add_overflow(bytes, sizeof(header), &total))
    throw std::bad_alloc();
  newest_ = new (pool_allocate(total)) header{newest_, total};
  return reinterpret_cast<std::byte*>(newest_ + 1);
}

} // namespace missive::collectives
