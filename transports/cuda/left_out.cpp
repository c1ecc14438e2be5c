// Takes the place of driver/ in a build without the Toolkit.

#include "transports/cuda/gpu.hpp"

namespace missive::cuda {

bool is_built() noexcept {
  return false;
}

bool is_supported() noexcept {
  return false;
}

bool is_device_memory(const void* /*address*/) noexcept {
  return false;
}

bool is_fixed_on_device(const void* /*address*/) noexcept {
  return false;
}

place locate(const void* /*address*/) noexcept {
  return {};
}

place locate_stream(stream /*queue*/) noexcept {
  return {.failure = "CUDA is left out of this build of Missive: rebuild it with the CUDA Toolkit"};
}

} // namespace missive::cuda
