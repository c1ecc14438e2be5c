#include "transports/cuda/driver/contexts.hpp"

#include "transports/cuda/driver/driver_context.hpp"

#include <atomic>
#include <mutex>

namespace missive::cuda {
namespace {

/// A context's handle is reused after `cudaDeviceReset`, but its id never is. What we kept in a
/// destroyed context went with it, so its entry is simply never found again.
struct known_context {
  driver_context state;
  CUcontext handle;
  unsigned long long id;
  CUdevice device;
  known_context* older;
};

constinit std::atomic<known_context*> newest{nullptr};
constinit std::mutex adding;

known_context* find(auto accepts) noexcept {
  known_context* next = newest.load(std::memory_order_acquire);
  while (next != nullptr && !accepts(*next))
    next = next->older;
  return next;
}

place device_place(context* owner, fault failure = nullptr) noexcept {
  return {owner, true, failure};
}

/// Null if the program isn't using it: retaining it would then create it.
fault active_primary_context(CUdevice device, CUcontext& primary) noexcept {
  unsigned flags = 0;
  int is_active = 0;
  const fault failure = MISSIVE_DRIVER(cuDevicePrimaryCtxGetState, device, &flags, &is_active);
  if (failure != nullptr || is_active == 0)
    return failure;
  if (const fault refusal = MISSIVE_DRIVER(cuDevicePrimaryCtxRetain, &primary, device))
    return refusal;
  return MISSIVE_DRIVER(cuDevicePrimaryCtxRelease, device);
}

} // namespace

place place_in(CUcontext handle) noexcept {
  unsigned long long id = 0;
  if (const fault failure = MISSIVE_DRIVER(cuCtxGetId, handle, &id))
    return device_place(nullptr, failure);
  const auto is_it = [&](const known_context& known) { return known.id == id; };
  if (known_context* const found = find(is_it)) [[likely]]
    return device_place(&found->state);

  CUdevice device = 0;
  const current_context entered(handle);
  if (const fault failure = entered.failure() != nullptr ? entered.failure()
                                                         : MISSIVE_DRIVER(cuCtxGetDevice, &device))
    return device_place(nullptr, failure);
  const std::scoped_lock lock(adding);
  if (find(is_it) == nullptr)
    newest.store(new known_context{driver_context(handle), handle, id, device, newest.load()});
  return device_place(&find(is_it)->state);
}

place place_on_device(int ordinal) noexcept {
  CUdevice device = 0;
  if (const fault failure = MISSIVE_DRIVER(cuDeviceGet, &device, ordinal))
    return device_place(nullptr, failure);
  // The caller's own comes first, since that is whose default stream the program uses.
  CUcontext handle = nullptr;
  CUdevice current_device = 0;
  if (driver().cuCtxGetCurrent(&handle) == CUDA_SUCCESS && handle != nullptr &&
      driver().cuCtxGetDevice(&current_device) == CUDA_SUCCESS && current_device == device)
    return place_in(handle);
  handle = nullptr;
  if (const fault failure = active_primary_context(device, handle))
    return device_place(nullptr, failure);
  if (handle != nullptr)
    return place_in(handle);
  known_context* const seen = find([&](const known_context& known) {
    unsigned long long id = 0;
    return known.device == device && driver().cuCtxGetId(known.handle, &id) == CUDA_SUCCESS &&
           id == known.id;
  });
  if (seen == nullptr)
    return device_place(nullptr, "no CUDA context is current on the GPU that the buffer is on");
  return device_place(&seen->state);
}

} // namespace missive::cuda
