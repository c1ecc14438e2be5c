// The memory behind buffers.

#include "actors/wire/blocks.hpp"

#include "actors/support.hpp"
#include "base/arithmetic.hpp"
#include "runtime/device/lease.hpp"
#include "runtime/instance.hpp"

#include <missive/actors/gpu.hpp>

#include <bit>
#include <mutex>
#include <vector>

namespace missive::actors {

struct detail::block {
  std::atomic<std::size_t> users{1};
  /// Zero if the bytes lie behind this header.
  std::size_t capacity = 0;
  std::byte* bytes = nullptr;
  /// Null if the bytes are from the heap.
  instance* source = nullptr;
  /// Empty unless the bytes are on a GPU.
  device::lease on_gpu;
};

namespace {

using detail::block;
using detail::shared_bytes;

constexpr std::size_t smallest_pooled = 16 << 10;
constexpr std::size_t most_idle_bytes = std::size_t{256} << 20;
constexpr std::size_t most_idle_blocks = 256;
// Each is a mapping of its own, and the kernel allows a process 65,530.
constexpr std::size_t most_shared_blocks = 4096;
constexpr std::align_val_t aligned{shared_bytes::alignment};

/// Keeps large blocks for reuse, since a new one costs a page fault for every 4 KiB, here and in
/// each peer that maps it.
class block_pool {
public:
  std::atomic<instance*> runtime{nullptr};

  [[nodiscard]] block* take(std::size_t bytes) {
    // Four sizes to each power of two.
    const std::size_t capacity = round_up(bytes, std::bit_floor(bytes) / 4);
    {
      const std::scoped_lock lock(mutex_);
      for (auto newest = idle_.rbegin(); newest != idle_.rend(); ++newest) {
        if (block* const found = *newest; found->capacity == capacity) {
          idle_.erase(std::next(newest).base());
          idle_bytes_ -= capacity;
          found->users.store(1, std::memory_order_relaxed);
          return found;
        }
      }
    }
    auto fresh = std::make_unique<block>();
    fresh->capacity = capacity;
    fresh->source = shared_blocks_ < most_shared_blocks ? runtime.load() : nullptr;
    fresh->bytes =
        static_cast<std::byte*>(fresh->source != nullptr ? fresh->source->allocate_buffer(capacity)
                                                         : ::operator new(capacity, aligned));
    shared_blocks_ += fresh->source != nullptr ? 1 : 0;
    return fresh.release();
  }

  void give_back(block* unused) noexcept {
    if (unused->capacity > most_idle_bytes)
      return destroy(unused);
    const std::scoped_lock lock(mutex_);
    idle_bytes_ += unused->capacity;
    while (idle_bytes_ > most_idle_bytes || idle_.size() == most_idle_blocks) {
      idle_bytes_ -= idle_.front()->capacity;
      destroy(idle_.front());
      idle_.erase(idle_.begin());
    }
    idle_.push_back(unused);
  }

  /// Never destroyed, since buffers may be static too.
  [[nodiscard]] static block_pool& only() {
    static block_pool& pool = *new block_pool;
    return pool;
  }

private:
  block_pool() { idle_.reserve(most_idle_blocks); }

  void destroy(block* unused) noexcept {
    if (unused->source != nullptr) {
      unused->source->free_buffer(unused->bytes);
      --shared_blocks_;
    } else {
      ::operator delete(unused->bytes, aligned);
    }
    delete unused;
  }

  std::mutex mutex_;
  std::vector<block*> idle_;
  std::size_t idle_bytes_ = 0;
  std::atomic<std::size_t> shared_blocks_{0};
};

constinit std::atomic<cuda::context*> landing_context{nullptr};

cuda::context& current_context() {
  const cuda::place current = cuda::locate_stream(nullptr);
  if (current.failure != nullptr)
    fail(errc::device, "this thread has no current CUDA context: {}", current.failure);
  return *current.owner;
}

std::size_t checked_size(std::size_t count, std::size_t width) {
  if (count > PTRDIFF_MAX / width)
    fail(errc::too_large, "a buffer of {} elements of {} bytes is too large", count, width);
  return count * width;
}

block* make_small_block(std::size_t bytes) {
  // Aligning by hand is several times as fast as asking the allocator to.
  std::size_t room = bytes + shared_bytes::alignment;
  auto* const fresh = new (::operator new(sizeof(block) + room)) block;
  void* behind = fresh + 1;
  fresh->bytes = static_cast<std::byte*>(std::align(shared_bytes::alignment, bytes, behind, room));
  return fresh;
}

} // namespace

void take_blocks_from(instance& runtime) noexcept {
  block_pool::only().runtime = &runtime;
}

shared_bytes::shared_bytes(std::size_t count, std::size_t width) {
  const std::size_t bytes = checked_size(count, width);
  if (bytes == 0)
    return;
  block_ = bytes < smallest_pooled ? make_small_block(bytes) : block_pool::only().take(bytes);
  view_ = {block_->bytes, bytes};
}

shared_bytes::shared_bytes(std::span<const std::byte> contents) : shared_bytes(contents.size()) {
  std::ranges::copy(contents, view_.begin());
}

void receive_on_current_gpu() {
  landing_context = &current_context();
}

shared_bytes shared_bytes::on_gpu(std::size_t count, std::size_t width, bool is_landing) {
  const std::size_t bytes = checked_size(count, width);
  cuda::context* const owner = is_landing ? landing_context.load() : &current_context();
  if (owner == nullptr)
    fail(errc::device, "this rank has not called receive_on_current_gpu");
  shared_bytes made;
  if (bytes == 0)
    return made;
  auto fresh = std::make_unique<block>();
  if (const cuda::fault failure = fresh->on_gpu.take(*owner, cuda::resource::device_memory, bytes))
    fail(errc::device, "cannot allocate {} bytes on the GPU: {}", bytes, failure);
  made.view_ = {fresh->on_gpu.memory(), bytes};
  made.block_ = fresh.release();
  return made;
}

bool shared_bytes::is_on_gpu() const noexcept {
  return block_ != nullptr && block_->on_gpu;
}

shared_bytes::shared_bytes(const shared_bytes& other) noexcept
    : block_(other.block_), view_(other.view_) {
  if (block_ != nullptr)
    block_->users.fetch_add(1, std::memory_order_relaxed);
}

void shared_bytes::release() noexcept {
  if (block_->users.fetch_sub(1, std::memory_order_acq_rel) != 1)
    return;
  if (block_->on_gpu) [[unlikely]]
    delete block_;
  else if (block_->capacity == 0)
    ::operator delete(block_);
  else
    block_pool::only().give_back(block_);
}

void shared_bytes::unshare() {
  if (block_ != nullptr && block_->users.load(std::memory_order_acquire) != 1)
    *this = shared_bytes(view_);
}

} // namespace missive::actors
