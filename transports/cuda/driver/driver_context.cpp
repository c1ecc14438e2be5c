#include "transports/cuda/driver/driver_context.hpp"

#include "base/arithmetic.hpp"
#include "transports/cuda/driver/pointers.hpp"

#include <algorithm>
#include <bit>
#include <memory>

namespace missive::cuda {
namespace {

constexpr unsigned threads_a_block = 256;
/// Enough to fill the largest GPU a few times over.
constexpr std::size_t most_blocks = 4096;

CUstream to_stream(stream queue) noexcept {
  return static_cast<CUstream>(queue);
}

CUevent to_event(event mark) noexcept {
  return static_cast<CUevent>(mark);
}

progress to_progress(const char* call, CUresult result) noexcept {
  if (result == CUDA_ERROR_NOT_READY)
    return {false, nullptr};
  return {true, describe(call, result)};
}

struct notification {
  void (*listener)(void*);
  void* argument;
};

} // namespace

fault driver_context::copy(stream queue, void* to, const void* from, std::size_t bytes) noexcept {
  return inside([&] {
    return MISSIVE_DRIVER(cuMemcpyAsync, to_device_pointer(to), to_device_pointer(from), bytes,
                          to_stream(queue));
  });
}

fault driver_context::copy_rows(stream queue, const row_copy& rows) noexcept {
  CUDA_MEMCPY2D request{};
  request.srcMemoryType = request.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
  request.srcDevice = to_device_pointer(rows.from);
  request.srcPitch = rows.from_pitch;
  request.dstDevice = to_device_pointer(rows.to);
  request.dstPitch = rows.to_pitch;
  request.WidthInBytes = rows.bytes;
  request.Height = rows.rows;
  return inside([&] { return MISSIVE_DRIVER(cuMemcpy2DAsync, &request, to_stream(queue)); });
}

bool driver_context::load_kernels(const void* image) noexcept {
  std::call_once(loading_, [&] {
    if (inside([&] { return MISSIVE_DRIVER(cuModuleLoadData, &kernels_, image); }) != nullptr)
      kernels_ = nullptr;
  });
  return kernels_ != nullptr;
}

fault driver_context::launch(stream queue, const char* kernel, const void* parameter,
                             std::size_t items) noexcept {
  const auto blocks =
      static_cast<unsigned>(std::min(divide_up(items, threads_a_block), most_blocks));
  return inside([&] {
    CUfunction function = nullptr;
    if (const fault failure = MISSIVE_DRIVER(cuModuleGetFunction, &function, kernels_, kernel))
      return failure;
    void* parameters = const_cast<void*>(parameter);
    return MISSIVE_DRIVER(cuLaunchKernel, function, blocks, 1, 1, threads_a_block, 1, 1, 0,
                          to_stream(queue), &parameters, nullptr);
  });
}

fault driver_context::record(stream queue, event mark) noexcept {
  return inside([&] { return MISSIVE_DRIVER(cuEventRecord, to_event(mark), to_stream(queue)); });
}

fault driver_context::wait_for_event(stream queue, event mark) noexcept {
  return inside(
      [&] { return MISSIVE_DRIVER(cuStreamWaitEvent, to_stream(queue), to_event(mark), 0); });
}

// What cuMemHostAlloc returns is also its address on the device.
fault driver_context::wait_for_word(stream queue, const void* word) noexcept {
  return inside([&] {
    return MISSIVE_DRIVER(cuStreamWaitValue32, to_stream(queue), to_device_pointer(word), 1,
                          CU_STREAM_WAIT_VALUE_GEQ);
  });
}

// Unlike cuLaunchHostFunc, this calls back after an error too, so no sleeper is left behind.
fault driver_context::notify(stream queue, void (*listener)(void*), void* argument) noexcept {
  const CUstreamCallback deliver = [](CUstream /*queue*/, CUresult /*status*/, void* data) {
    const std::unique_ptr<notification> due(static_cast<notification*>(data));
    due->listener(due->argument);
  };
  auto* const wanted = new notification{listener, argument};
  const fault failure = inside(
      [&] { return MISSIVE_DRIVER(cuStreamAddCallback, to_stream(queue), deliver, wanted, 0); });
  if (failure != nullptr)
    delete wanted;
  return failure;
}

progress driver_context::query_event(event mark) noexcept {
  return to_progress("cuEventQuery", driver().cuEventQuery(to_event(mark)));
}

progress driver_context::query_stream(stream queue) noexcept {
  const current_context entered(handle_);
  return to_progress("cuStreamQuery", driver().cuStreamQuery(to_stream(queue)));
}

std::optional<exported_memory> driver_context::export_memory(const void* address) noexcept {
  unsigned is_capable = 0;
  unsigned long long identity = 0;
  CUdeviceptr start = 0;
  std::size_t bytes = 0;
  CUipcMemHandle handle{};
  const current_context entered(handle_);
  if (entered.failure() != nullptr ||
      query_pointer<CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE, CU_POINTER_ATTRIBUTE_BUFFER_ID,
                    CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE>(
          address, is_capable, identity, start, bytes) != CUDA_SUCCESS ||
      is_capable == 0 || driver().cuIpcGetMemHandle(&handle, start) != CUDA_SUCCESS)
    return std::nullopt;
  return exported_memory{std::bit_cast<std::array<char, 64>>(handle), identity, start, bytes};
}

} // namespace missive::cuda
