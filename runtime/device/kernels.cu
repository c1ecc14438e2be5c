#include "runtime/device/kernels.hpp"

namespace {

template <class Body>
__device__ void run_share(const Body& body) {
  body(std::size_t{blockIdx.x} * blockDim.x + threadIdx.x, std::size_t{gridDim.x} * blockDim.x);
}

} // namespace

extern "C" __global__ void missive_move(missive::device::kernels::move body) {
  run_share(body);
}

extern "C" __global__ void missive_reduce(missive::device::kernels::reduce body) {
  run_share(body);
}
