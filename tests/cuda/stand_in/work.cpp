// Copies and kernels. A kernel is the library's own body, run for each thread of the grid.

#include "runtime/device/kernels.hpp"
#include "tests/cuda/stand_in/machine.hpp"

#include <cstring>

namespace stand_in {
namespace {

namespace kernels = missive::device::kernels;

constexpr std::uint32_t fatbin_magic = 0xba55ed50;

CUdeviceptr address_of(const void* pointer) {
  return reinterpret_cast<CUdeviceptr>(pointer);
}

/// A range that queued work uses. It must still be the same allocation when the work runs.
class range {
public:
  range(CUdeviceptr address, std::size_t bytes) : address_(address) {
    const allocation* const memory = find_allocation(address, bytes);
    if (memory == nullptr)
      violation("queued work needs memory that the driver knows: with pageable memory it waits");
    id_ = memory->id;
    is_on_host = memory->what == kind::pinned;
    device = memory->device;
  }

  [[nodiscard]] std::byte* data() const {
    const allocation* const memory = find_allocation(address_);
    if (memory == nullptr || memory->id != id_)
      violation("memory was freed while queued work still used it");
    return reach(address_);
  }

  bool is_on_host;
  CUdevice device;

private:
  CUdeviceptr address_;
  unsigned long long id_;
};

range kernel_operand(const void* address, std::size_t bytes, std::size_t alignment) {
  const range operand(address_of(address), bytes);
  if (address_of(address) % alignment != 0)
    violation("a kernel used a misaligned address");
  if (!operand.is_on_host && operand.device != current_context()->device)
    violation("a kernel used another GPU's memory without peer access");
  the_machine().bytes_over_the_bus += operand.is_on_host ? bytes : 0;
  return operand;
}

/// Backwards, since nothing may depend on the order.
void run_grid(const auto& body, std::size_t threads) {
  for (std::size_t thread = threads; thread-- > 0;)
    body(thread, threads);
}

template <class Item>
const Item* reach_table(const Item* table) {
  return reinterpret_cast<const Item*>(reach(address_of(table)));
}

std::function<void()> prepare(kernels::move body, std::size_t threads) {
  const range flat = kernel_operand(body.flat, body.bytes, body.unit);
  const range tables = kernel_operand(body.tables.steps, 1, alignof(missive::plan::step));
  const CUdevice device = current_context()->device;
  return [=]() mutable {
    body.flat = flat.data();
    body.tables = {reinterpret_cast<const missive::plan::step*>(tables.data()),
                   reach_table(body.tables.offsets), reach_table(body.tables.members),
                   body.tables.last_step};
    for (const std::size_t at :
         {std::size_t{0}, body.bytes / body.unit / 2 * body.unit, body.bytes - body.unit}) {
      const CUdeviceptr address =
          body.memory + kernels::find_run(body.tables, body.offset + at).place;
      if (range(address, body.unit).device != device || address % body.unit != 0)
        violation("a kernel used a misaligned address, or another GPU's");
    }
    body.memory = address_of(reach(body.memory));
    run_grid(body, threads);
  };
}

std::function<void()> prepare(kernels::reduce body, std::size_t threads) {
  const std::size_t size = missive::size_of(body.kind);
  const range out = kernel_operand(body.out, body.count * size, size);
  const range left = kernel_operand(body.left, body.count * size, size);
  const range right = kernel_operand(body.right, body.count * size, size);
  return [=]() mutable {
    body.out = out.data();
    body.left = left.data();
    body.right = right.data();
    run_grid(body, threads);
  };
}

CUresult queue_in_context(const char* function, CUstream handle,
                          const std::function<std::function<void()>()>& make_effect) {
  return enter(function, needs::context, [&] {
    CUstream stream = find_stream(handle);
    if (stream == nullptr || stream->owner != current_context())
      return CUDA_ERROR_INVALID_HANDLE;
    enqueue(stream, {.effect = make_effect()});
    return CUDA_SUCCESS;
  });
}

std::function<void()> copy_of_rows(CUdeviceptr to, std::size_t to_pitch, CUdeviceptr from,
                                   std::size_t from_pitch, std::size_t width, std::size_t rows) {
  const range target(to, ((rows - 1) * to_pitch) + width);
  const range source(from, ((rows - 1) * from_pitch) + width);
  if (to_pitch < width || from_pitch < width ||
      (rows > 1 && !target.is_on_host && !source.is_on_host))
    violation("a pitch must hold a row, and within a device must come from cuMemAllocPitch");
  the_machine().bytes_over_the_bus += target.is_on_host != source.is_on_host ? width * rows : 0;
  return [=] {
    for (std::size_t row = 0; row < rows; ++row)
      std::memmove(target.data() + (row * to_pitch), source.data() + (row * from_pitch), width);
  };
}

} // namespace
} // namespace stand_in

using namespace stand_in;

struct CUmod_st {
  unsigned long long context_id;
};

struct CUfunc_st {
  unsigned long long context_id;
  bool moves;
};

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return queue_in_context(__func__, stream,
                          [&] { return copy_of_rows(to, bytes, from, bytes, bytes, 1); });
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* rows, CUstream stream) {
  return queue_in_context(__func__, stream, [&] {
    return copy_of_rows(rows->dstDevice, rows->dstPitch, rows->srcDevice, rows->srcPitch,
                        rows->WidthInBytes, rows->Height);
  });
}

// Only the tests call this one. It runs on the legacy stream, and takes pageable memory too.
CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, std::size_t bytes) {
  return enter(__func__, needs::context, [&] {
    const auto anywhere = [](CUdeviceptr address) {
      return find_allocation(address) != nullptr ? reach(address)
                                                 : reinterpret_cast<std::byte*>(address);
    };
    await(enqueue(current_context()->legacy,
                  {.effect = [&] { std::memcpy(anywhere(to), anywhere(from), bytes); }}));
    return CUDA_SUCCESS;
  });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  static std::deque<CUmod_st> modules;
  return enter(__func__, needs::context, [&] {
    if (std::memcmp(image, &fatbin_magic, sizeof fatbin_magic) != 0)
      violation("the image is no fatbin");
    if (refuses("kernels"))
      return CUDA_ERROR_NO_BINARY_FOR_GPU;
    *module = &modules.emplace_back(CUmod_st{current_context()->id});
    return CUDA_SUCCESS;
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  static std::map<std::pair<CUmodule, bool>, CUfunc_st> functions;
  return enter(__func__, needs::context, [&] {
    const bool moves = std::strcmp(name, kernels::move::name) == 0;
    if (!moves && std::strcmp(name, kernels::reduce::name) != 0)
      return CUDA_ERROR_NOT_FOUND;
    *function = &(functions[{module, moves}] = {module->context_id, moves});
    return CUDA_SUCCESS;
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned /*shared*/,
                        CUstream stream, void** parameters, void** /*extra*/) {
  return queue_in_context(__func__, stream, [&] {
    if (function->context_id != current_context()->id || grid_x == 0 || block_x == 0 ||
        block_x > 1024 || grid_y * grid_z * block_y * block_z != 1)
      violation("a kernel needs its own context, and a grid that isn't empty or too large");
    const std::size_t threads = std::size_t{grid_x} * block_x;
    return function->moves ? prepare(*static_cast<kernels::move*>(*parameters), threads)
                           : prepare(*static_cast<kernels::reduce*>(*parameters), threads);
  });
}
