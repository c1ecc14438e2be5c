#include "transports/cuda/driver/functions.hpp"

#include "base/settings.hpp"
#include "base/text.hpp"
#include "transports/cuda/presence.hpp"

#include <dlfcn.h>

#include <mutex>
#include <set>

namespace missive::cuda {
namespace {

/// There are only so many calls and results, so this stays small.
fault keep(std::string text) {
  static constinit std::mutex mutex;
  static auto& kept = *new std::set<std::string>;
  const std::scoped_lock lock(mutex);
  return kept.insert(std::move(text)).first->c_str();
}

functions bind(void* library) {
  functions bound;
  const auto find = [&]<class Function>(Function& member, const char* symbol) {
    member = reinterpret_cast<Function>(::dlsym(library, symbol));
    if (member == nullptr)
      bound.too_old = keep(format("the CUDA driver has no {}: update it to 12.0 or later", symbol));
  };
#define MISSIVE_QUOTE(name) #name
#define MISSIVE_FIND(name) find(bound.name, MISSIVE_QUOTE(name));
  MISSIVE_DRIVER_FUNCTIONS(MISSIVE_FIND)
  return bound;
}

} // namespace

bool is_built() noexcept {
  return true;
}

bool is_supported() noexcept {
  static const bool has_driver =
      process_settings().cuda != 0 && ::dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL) != nullptr;
  return has_driver && loaded_driver() != nullptr && driver().too_old == nullptr;
}

const functions& driver() noexcept {
  static const functions bound = bind(loaded_driver());
  return bound;
}

fault describe(const char* call, CUresult result) noexcept {
  if (result == CUDA_SUCCESS) [[likely]]
    return nullptr;
  const char* name = nullptr;
  const char* text = nullptr;
  if (driver().cuGetErrorName(result, &name) != CUDA_SUCCESS ||
      driver().cuGetErrorString(result, &text) != CUDA_SUCCESS)
    return keep(format("{} failed with CUDA error {}", call, static_cast<int>(result)));
  return keep(format("{} failed: {} ({})", call, text, name));
}

current_context::current_context(CUcontext wanted) noexcept {
  CUcontext current = nullptr;
  if (driver().cuCtxGetCurrent(&current) == CUDA_SUCCESS && current == wanted)
    return;
  failure_ = MISSIVE_DRIVER(cuCtxPushCurrent, wanted);
  is_pushed_ = failure_ == nullptr;
}

current_context::~current_context() {
  CUcontext popped = nullptr;
  if (is_pushed_)
    driver().cuCtxPopCurrent(&popped);
}

} // namespace missive::cuda
