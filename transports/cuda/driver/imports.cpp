#include "transports/cuda/driver/imports.hpp"

#include "base/settings.hpp"

#include <algorithm>
#include <bit>

namespace missive::cuda {

template <class Predicate>
void imports::unmap_if(Predicate chosen) {
  for (auto next = entries_.begin(); next != entries_.end();) {
    if (next->users != 0 || !chosen(*next)) {
      ++next;
      continue;
    }
    const current_context entered(owner_);
    driver().cuIpcCloseMemHandle(to_device_pointer(next->start));
    next = entries_.erase(next);
  }
}

std::byte* imports::open(std::uint32_t exporter, const exported_memory& memory, bool may_unmap) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(entries_, [&](const entry& known) {
    return known.exporter == exporter && known.memory.identity == memory.identity;
  });
  if (found != entries_.end()) {
    ++found->users;
    std::rotate(found, found + 1, entries_.end());
    return entries_.back().start;
  }
  // Another allocation at the same addresses must have been freed since.
  unmap_if([&](const entry& known) {
    return may_unmap && known.exporter == exporter &&
           known.memory.start < memory.start + memory.bytes &&
           memory.start < known.memory.start + known.memory.bytes;
  });
  const current_context entered(owner_);
  CUdeviceptr start = 0;
  if (entered.failure() != nullptr ||
      driver().cuIpcOpenMemHandle(&start, std::bit_cast<CUipcMemHandle>(memory.handle),
                                  CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS) != CUDA_SUCCESS)
    return nullptr;
  entries_.push_back({exporter, memory, reinterpret_cast<std::byte*>(start), 1});
  return entries_.back().start;
}

void imports::close(std::byte* start, bool may_unmap) {
  const auto limit = static_cast<std::size_t>(process_settings().cuda_ipc_cache);
  const std::scoped_lock lock(mutex_);
  --std::ranges::find(entries_, start, &entry::start)->users;
  unmap_if([&](const entry& /*oldest*/) { return may_unmap && entries_.size() > limit; });
}

} // namespace missive::cuda
