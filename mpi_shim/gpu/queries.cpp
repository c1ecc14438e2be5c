#include "mpi_shim/gpu/queries.hpp"

#include "transports/cuda/gpu.hpp"

#include <boost/algorithm/hex.hpp>

#include <cstring>

namespace missive::mpi {

int query_cuda_support() noexcept {
  return cuda::is_supported() ? 1 : 0;
}

bool gpu_query_support(int gpu_type) {
  if (gpu_type < MPIX_GPU_SUPPORT_CUDA || gpu_type > MPIX_GPU_SUPPORT_HIP)
    reject(MPI_ERR_ARG, "gpu_type is {}, which is no MPIX_GPU_SUPPORT_ constant", gpu_type);
  return gpu_type == MPIX_GPU_SUPPORT_CUDA && cuda::is_supported();
}

info_entry memory_kinds() {
  return {"mpi_memory_alloc_kinds", cuda::is_supported() ? "mpi,system,cuda" : "mpi,system"};
}

void info_set_hex(info_object& info, std::string_view key, const void* value, std::int64_t size) {
  if (value == nullptr && size != 0)
    reject_null("value");
  info_set(info, key, boost::algorithm::hex(std::string(static_cast<const char*>(value), size)));
}

std::optional<void*> gpu_stream_in(hints wishes) {
  const std::optional<std::string> type = wishes.find("type");
  if (type != "cudaStream_t" && type != "hipStream_t")
    return std::nullopt;
  if (type != "cudaStream_t" || !cuda::is_supported())
    reject(MPI_ERR_UNSUPPORTED_OPERATION, "streams of type {} are not supported here", *type);
  const std::string text = wishes.find("value").value_or("");
  void* stream = nullptr;
  if (text.size() != 2 * sizeof stream ||
      text.find_first_not_of("0123456789abcdefABCDEF") != text.npos)
    reject(MPI_ERR_INFO_VALUE, "info's value must be a cudaStream_t, set with MPIX_Info_set_hex");
  std::memcpy(static_cast<void*>(&stream), boost::algorithm::unhex(text).data(), sizeof stream);
  return stream;
}

} // namespace missive::mpi
