#pragma once

#include "transports/cuda/gpu.hpp"

#include <cuda.h>

// <cuda.h> renames some of these, as cuMemAlloc to cuMemAlloc_v2, in the members and symbols alike.
// clang-format off
#define MISSIVE_DRIVER_FUNCTIONS(each) \
  each(cuGetErrorName) each(cuGetErrorString) each(cuPointerGetAttributes) each(cuDeviceGet) \
  each(cuDevicePrimaryCtxGetState) each(cuDevicePrimaryCtxRetain) \
  each(cuDevicePrimaryCtxRelease) each(cuCtxGetCurrent) each(cuCtxGetId) each(cuCtxGetDevice) \
  each(cuCtxPushCurrent) each(cuCtxPopCurrent) each(cuStreamCreate) each(cuStreamDestroy) \
  each(cuStreamGetCtx) each(cuStreamQuery) each(cuStreamWaitEvent) each(cuStreamWaitValue32) \
  each(cuStreamAddCallback) each(cuEventCreate) each(cuEventDestroy) each(cuEventRecord) \
  each(cuEventQuery) each(cuMemAlloc) each(cuMemFree) each(cuMemHostAlloc) each(cuMemFreeHost) \
  each(cuMemcpyAsync) each(cuMemcpy2DAsync) each(cuModuleLoadData) each(cuModuleGetFunction) \
  each(cuLaunchKernel) each(cuIpcGetMemHandle) each(cuIpcOpenMemHandle) \
  each(cuIpcCloseMemHandle)
// clang-format on

namespace missive::cuda {

struct functions {
#define MISSIVE_MEMBER(name) decltype(&::name) name = nullptr;
  MISSIVE_DRIVER_FUNCTIONS(MISSIVE_MEMBER)
#undef MISSIVE_MEMBER
  /// Set if the driver lacks one of them.
  fault too_old = nullptr;
};

/// Only once the driver is loaded.
[[nodiscard]] const functions& driver() noexcept;

/// Null for success.
[[nodiscard]] fault describe(const char* call, CUresult result) noexcept;

/// Calls a function of the driver, and gives a `fault`.
#define MISSIVE_DRIVER(name, ...) describe(#name, driver().name(__VA_ARGS__))

[[nodiscard]] inline CUdeviceptr to_device_pointer(const void* address) noexcept {
  return reinterpret_cast<CUdeviceptr>(address);
}

/// Makes a context the calling thread's current one while it lives.
class current_context {
public:
  explicit current_context(CUcontext wanted) noexcept;
  current_context(const current_context&) = delete;
  current_context& operator=(const current_context&) = delete;
  ~current_context();

  [[nodiscard]] fault failure() const noexcept { return failure_; }

private:
  fault failure_ = nullptr;
  bool is_pushed_ = false;
};

} // namespace missive::cuda
