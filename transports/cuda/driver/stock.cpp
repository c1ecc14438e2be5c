#include "transports/cuda/driver/stock.hpp"

#include "base/arithmetic.hpp"
#include "base/settings.hpp"

#include <algorithm>
#include <bit>

namespace missive::cuda {
namespace {

/// What a stream or an event counts as against the limit.
constexpr std::size_t handle_bytes = 512 << 10;

/// Few sizes make reuse likely. A large block wastes at most an eighth.
std::size_t stocked_size(resource kind, std::size_t bytes) noexcept {
  if (kind == resource::own_stream || kind == resource::own_event)
    return handle_bytes;
  const std::size_t power = std::bit_ceil(std::max<std::size_t>(bytes, 4096));
  return power <= (4 << 20) ? power : round_up(bytes, power / 16);
}

} // namespace

fault stock::take(resource kind, std::size_t bytes, void*& taken) {
  bytes = stocked_size(kind, bytes);
  {
    const std::scoped_lock lock(mutex_);
    shelf& own = shelves_[static_cast<std::size_t>(kind)];
    const auto found = std::ranges::find(own.items.rbegin(), own.items.rend(), bytes, &item::bytes);
    if (found != own.items.rend()) {
      taken = found->handle;
      own.items.erase(std::next(found).base());
      own.bytes -= bytes;
      return nullptr;
    }
  }
  return make(kind, bytes, taken);
}

void stock::give_back(resource kind, std::size_t bytes, void* taken,
                      const std::atomic<int>& held_streams) {
  const auto limit = static_cast<std::size_t>(process_settings().cuda_cache_bytes);
  std::vector<std::pair<resource, void*>> surplus;
  {
    const std::scoped_lock lock(mutex_);
    shelf& own = shelves_[static_cast<std::size_t>(kind)];
    own.bytes += own.items.emplace_back(item{taken, stocked_size(kind, bytes)}).bytes;
    for (std::size_t index = 0; held_streams == 0 && index < shelves_.size(); ++index) {
      for (shelf& full = shelves_[index]; full.bytes > limit;
           full.items.erase(full.items.begin())) {
        surplus.emplace_back(static_cast<resource>(index), full.items.front().handle);
        full.bytes -= full.items.front().bytes;
      }
    }
  }
  for (const auto& [its_kind, handle] : surplus)
    destroy(its_kind, handle);
}

fault stock::make(resource kind, std::size_t bytes, void*& made) const noexcept {
  const current_context entered(owner_);
  if (entered.failure() != nullptr)
    return entered.failure();
  switch (kind) {
  case resource::own_stream:
    return MISSIVE_DRIVER(cuStreamCreate, reinterpret_cast<CUstream*>(&made),
                          CU_STREAM_NON_BLOCKING);
  case resource::own_event:
    return MISSIVE_DRIVER(cuEventCreate, reinterpret_cast<CUevent*>(&made),
                          CU_EVENT_DISABLE_TIMING);
  case resource::pinned_memory:
    return MISSIVE_DRIVER(cuMemHostAlloc, &made, bytes,
                          CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
  default:
    CUdeviceptr address = 0;
    const fault failure = MISSIVE_DRIVER(cuMemAlloc, &address, bytes);
    made = reinterpret_cast<void*>(address);
    return failure;
  }
}

void stock::destroy(resource kind, void* handle) const noexcept {
  const current_context entered(owner_);
  if (kind == resource::own_stream)
    driver().cuStreamDestroy(static_cast<CUstream>(handle));
  else if (kind == resource::own_event)
    driver().cuEventDestroy(static_cast<CUevent>(handle));
  else if (kind == resource::pinned_memory)
    driver().cuMemFreeHost(handle);
  else
    driver().cuMemFree(to_device_pointer(handle));
}

} // namespace missive::cuda
