#include "transports/cuda/driver/pointers.hpp"

#include "transports/cuda/driver/contexts.hpp"
#include "transports/cuda/presence.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>

namespace missive::cuda {
namespace {

bool faults_on_host(const void* address) noexcept {
  char byte = 0;
  const iovec to{&byte, 1};
  const iovec from{const_cast<void*>(address), 1};
  return ::process_vm_readv(::getpid(), &to, 1, &from, 1, 0) < 0 && errno == EFAULT;
}

struct pointer_facts {
  explicit pointer_facts(const void* address) noexcept {
    if (loaded_driver() == nullptr || driver().cuPointerGetAttributes == nullptr)
      return;
    unsigned memory_type = 0;
    unsigned is_managed = 0;
    const CUresult result =
        query_pointer<CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                      CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL>(
            address, memory_type, is_managed, owner, ordinal);
    if (result == CUDA_SUCCESS) {
      is_device = memory_type == CU_MEMORYTYPE_DEVICE || is_managed != 0;
      failure = is_device ? driver().too_old : nullptr;
    } else if (result != CUDA_ERROR_NOT_INITIALIZED && result != CUDA_ERROR_DEINITIALIZED &&
               result != CUDA_ERROR_NO_DEVICE && result != CUDA_ERROR_STUB_LIBRARY) {
      // A broken GPU must not stop the messages in which a program reports it.
      owner = nullptr;
      is_device = faults_on_host(address);
      failure = is_device ? describe("cuPointerGetAttributes", result) : nullptr;
    }
  }

  CUcontext owner = nullptr;
  int ordinal = 0;
  bool is_device = false;
  fault failure = nullptr;
};

} // namespace

bool is_device_memory(const void* address) noexcept {
  return pointer_facts(address).is_device;
}

bool is_fixed_on_device(const void* address) noexcept {
  unsigned is_capable = 0;
  return query_pointer<CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE>(address, is_capable) ==
             CUDA_SUCCESS &&
         is_capable != 0;
}

place locate(const void* address) noexcept {
  const pointer_facts facts(address);
  if (facts.is_device && facts.failure != nullptr)
    return {nullptr, true, facts.failure};
  if (facts.is_device)
    return facts.owner != nullptr ? place_in(facts.owner) : place_on_device(facts.ordinal);
  // Pinned memory works as pageable memory too, so nothing about it is a failure.
  if (facts.owner == nullptr || driver().too_old != nullptr)
    return {};
  return {place_in(facts.owner).owner, false, nullptr};
}

place locate_stream(stream queue) noexcept {
  if (loaded_driver() == nullptr)
    return {.failure = "the program hasn't loaded the CUDA driver, or MISSIVE_CUDA is 0"};
  if (driver().too_old != nullptr)
    return {.failure = driver().too_old};
  CUcontext owner = nullptr;
  if (const fault failure = MISSIVE_DRIVER(cuStreamGetCtx, static_cast<CUstream>(queue), &owner))
    return {.failure = failure};
  return place_in(owner);
}

} // namespace missive::cuda
