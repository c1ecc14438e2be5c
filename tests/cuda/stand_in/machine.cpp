// Initialisation, errors, contexts, and the tests' controls.

#include "tests/cuda/stand_in/machine.hpp"

#include "tests/cuda/stand_in/controls.hpp"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace stand_in {
namespace {

thread_local std::vector<CUcontext> context_stack;
std::array<CUctx_st, device_count> primaries{CUctx_st{0}, CUctx_st{1}};

bool is_device(CUdevice device) {
  return device >= 0 && device < device_count;
}

void open_context(CUcontext context) {
  context->id = ++the_machine().last_id;
  context->legacy = make_stream(context, true);
  the_machine().contexts.insert(context);
}

void close_context(CUcontext context) {
  machine& all = the_machine();
  synchronize(context);
  free_allocations_of(context);
  for (CUstream stream : all.streams)
    stream->is_destroyed |= stream->owner == context;
  std::erase_if(all.events, [&](CUevent event) { return event->owner == context; });
  all.contexts.erase(context);
}

template <class Value>
CUresult give(Value* result, Value value) {
  *result = value;
  return CUDA_SUCCESS;
}

} // namespace

machine& the_machine() {
  static machine& only = *new machine;
  return only;
}

CUcontext current_context() {
  return context_stack.empty() ? nullptr : context_stack.back();
}

bool refuses(const char* feature) {
  const char* const list = std::getenv("STAND_IN_REFUSES");
  return list != nullptr && std::strstr(list, feature) != nullptr;
}

void violation(const char* rule) {
  std::fprintf(stderr, "stand-in for libcuda: %s\n", rule);
  std::abort();
}

CUresult enter(const char* function, needs required, const std::function<CUresult()>& body,
               effect how) {
  if (is_in_callback)
    violation("a callback must not call the driver");
  machine& all = the_machine();
  const std::scoped_lock lock(all.mutex);
  ++all.calls[function];
  if (required != needs::nothing && !all.is_initialised)
    return CUDA_ERROR_NOT_INITIALIZED;
  if (required == needs::context && !all.contexts.contains(current_context()))
    return CUDA_ERROR_INVALID_CONTEXT;
  if (all.failing != function || all.calls_before_failure-- != 0)
    return body();
  all.has_failed = true;
  if (how == effect::releases)
    body();
  return CUDA_ERROR_UNKNOWN;
}

} // namespace stand_in

using namespace stand_in;

bool stand_in_fail(const char* function, int skipped) {
  machine& all = the_machine();
  const std::scoped_lock lock(all.mutex);
  all.failing = function != nullptr ? function : "";
  all.calls_before_failure = skipped;
  return std::exchange(all.has_failed, false);
}

std::size_t stand_in_calls(const char* function) {
  const std::scoped_lock lock(the_machine().mutex);
  return the_machine().calls[function];
}

std::size_t stand_in_bytes_over_the_bus() {
  const std::scoped_lock lock(the_machine().mutex);
  return the_machine().bytes_over_the_bus;
}

std::size_t stand_in_objects() {
  machine& all = the_machine();
  const std::scoped_lock lock(all.mutex);
  std::size_t count = all.events.size() + all.allocations.size() + all.primary_references;
  for (CUstream stream : all.streams)
    count += stream->is_destroyed ? 0 : 1;
  return count;
}

CUresult cuGetErrorName(CUresult result, const char** name) {
  return give(name, result == CUDA_ERROR_UNKNOWN ? "CUDA_ERROR_UNKNOWN" : "a refusal");
}

CUresult cuGetErrorString(CUresult result, const char** text) {
  static thread_local std::string latest;
  latest = "the stand-in's error " + std::to_string(result);
  return give(text, latest.c_str());
}

CUresult cuInit(unsigned /*flags*/) {
  return enter(__func__, needs::nothing, [] {
    if (!std::exchange(the_machine().is_initialised, true))
      start_worker();
    return CUDA_SUCCESS;
  });
}

CUresult cuDeviceGetCount(int* count) {
  return enter(__func__, needs::initialisation, [&] { return give(count, device_count); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return enter(__func__, needs::initialisation, [&] {
    return is_device(ordinal) ? give(device, ordinal) : CUDA_ERROR_INVALID_DEVICE;
  });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  return enter(__func__, needs::initialisation, [&] {
    *flags = 0;
    return give(active, primaries.at(device).references > 0 ? 1 : 0);
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return enter(__func__, needs::initialisation, [&] {
    ++the_machine().primary_references;
    if (primaries.at(device).references++ == 0)
      open_context(&primaries.at(device));
    return give(context, &primaries.at(device));
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  const auto body = [&] {
    if (primaries.at(device).references == 0)
      return CUDA_ERROR_INVALID_CONTEXT;
    --the_machine().primary_references;
    if (--primaries.at(device).references == 0)
      close_context(&primaries.at(device));
    return CUDA_SUCCESS;
  };
  return enter(__func__, needs::initialisation, body, effect::releases);
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return enter(__func__, needs::initialisation, [&] { return give(context, current_context()); });
}

CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  return enter(__func__, needs::initialisation, [&] {
    return the_machine().contexts.contains(context) ? give(id, context->id)
                                                    : CUDA_ERROR_CONTEXT_IS_DESTROYED;
  });
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return enter(__func__, needs::context, [&] { return give(device, current_context()->device); });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return enter(__func__, needs::initialisation, [&] {
    if (!the_machine().contexts.contains(context))
      return CUDA_ERROR_INVALID_CONTEXT;
    context_stack.push_back(context);
    return CUDA_SUCCESS;
  });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  const auto body = [&] {
    *context = current_context();
    context_stack.pop_back();
    return CUDA_SUCCESS;
  };
  return enter(__func__, needs::context, body, effect::releases);
}

CUresult cuCtxSynchronize() {
  return enter(__func__, needs::context, [] {
    synchronize(current_context());
    return CUDA_SUCCESS;
  });
}
