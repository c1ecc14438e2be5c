#include "transports/shm/buffer_pool.hpp"

#include "base/error.hpp"

#include <sys/mman.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <mutex>

namespace missive::shm {
namespace {

// Each is a mapping, of which the kernel allows a process 65,530.
constexpr std::size_t most_buffers = 8192;
constexpr std::size_t most_spares = 32;
constexpr std::size_t most_spare_bytes = std::size_t{64} << 20;

/// A sparse file accepts any size, where the kernel would refuse it to `malloc`.
bool host_can_hold(std::size_t bytes) noexcept {
  struct sysinfo host{};
  ::sysinfo(&host);
  return bytes / host.mem_unit <= host.totalram + host.totalswap;
}

} // namespace

void* buffer_pool::allocate(std::size_t bytes) {
  const std::unique_lock lock(mutex_);
  if (in_use_.size() >= most_buffers)
    return nullptr;
  spares_.reserve(most_spares + 1);
  mapping block = take_spare(bytes);
  if (block.data() == nullptr) {
    if (!host_can_hold(bytes))
      return nullptr;
    try {
      block = heap_.allocate(bytes);
    } catch (const error&) {
      return nullptr;
    }
    ::madvise(block.data(), block.name().bytes, MADV_DODUMP);
  }
  std::byte* const data = block.data();
  in_use_.emplace(data, std::move(block));
  is_used_.store(true, std::memory_order_relaxed);
  return data;
}

bool buffer_pool::free(void* address) noexcept {
  const std::unique_lock lock(mutex_);
  auto entry = in_use_.extract(static_cast<std::byte*>(address));
  if (!entry)
    return false;
  keep_spare(std::move(entry.mapped()));
  is_used_.store(!in_use_.empty(), std::memory_order_relaxed);
  return true;
}

mapping buffer_pool::take_spare(std::size_t bytes) noexcept {
  const auto found = std::ranges::find_if(spares_, [&](const mapping& spare) {
    return spare.name().bytes >= bytes && spare.name().bytes / 2 < bytes;
  });
  if (found == spares_.end())
    return {};
  mapping block = std::move(*found);
  spares_.erase(found);
  spare_bytes_ -= block.name().bytes;
  return block;
}

void buffer_pool::keep_spare(mapping block) noexcept {
  if (block.name().bytes > most_spare_bytes)
    return block.discard();
  spare_bytes_ += block.name().bytes;
  spares_.insert(spares_.begin(), std::move(block));
  while (spares_.size() > most_spares || spare_bytes_ > most_spare_bytes) {
    spare_bytes_ -= spares_.back().name().bytes;
    spares_.back().discard();
    spares_.pop_back();
  }
}

std::optional<remote_memory> buffer_pool::locate(const std::byte* data, std::size_t bytes) const {
  if (!is_used_.load(std::memory_order_relaxed))
    return std::nullopt;
  const std::shared_lock lock(mutex_);
  const auto found = in_use_.lower_bound(data);
  if (found == in_use_.end())
    return std::nullopt;
  const remote_memory place{static_cast<std::uint64_t>(data - found->first), found->second.name()};
  return place.address + bytes <= place.block.bytes ? std::optional(place) : std::nullopt;
}

} // namespace missive::shm
