// Streams and events. Work runs late, and in no order but what streams and events demand.

#include "tests/cuda/stand_in/machine.hpp"

#include <algorithm>
#include <thread>
#include <utility>

namespace stand_in {
namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;

constexpr auto delay = 20us;

bool is_ready(const work& next) {
  return clock::now() >= next.due && (next.gate == nullptr || *next.gate >= next.gate_value) &&
         std::ranges::all_of(next.after, [](const receipt& earlier) { return *earlier; });
}

/// Runs what is ready, but for callbacks. Returns a stream whose next work is one, or null.
CUstream advance() {
  CUstream calling = nullptr;
  for (bool has_run = true; std::exchange(has_run, false);) {
    for (CUstream stream : the_machine().streams) {
      for (auto& queue = stream->queue; !queue.empty() && is_ready(queue.front());
           queue.pop_front(), has_run = true) {
        if (queue.front().callback) {
          calling = stream;
          break;
        }
        if (queue.front().effect)
          queue.front().effect();
        *queue.front().done = true;
      }
    }
  }
  std::erase_if(the_machine().streams, [](CUstream stream) {
    const bool is_gone = stream->is_destroyed && stream->queue.empty();
    if (is_gone)
      delete stream;
    return is_gone;
  });
  return calling;
}

[[noreturn]] void serve() {
  machine& all = the_machine();
  for (std::unique_lock lock(all.mutex);;) {
    if (CUstream calling = advance()) {
      work& next = calling->queue.front();
      lock.unlock();
      is_in_callback = true;
      next.callback();
      is_in_callback = false;
      lock.lock();
      next.callback = nullptr;
    } else if (std::ranges::all_of(all.streams,
                                   [](CUstream each) { return each->queue.empty(); })) {
      all.has_work.wait(lock);
    } else {
      all.has_work.wait_for(lock, 100us);
    }
  }
}

CUresult status_of(const receipt& awaited) {
  advance();
  return awaited == nullptr || *awaited ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

receipt tail_of(CUstream stream) {
  return stream->queue.empty() ? nullptr : stream->queue.back().done;
}

CUresult on_stream(const char* function, CUstream handle,
                   const std::function<CUresult(CUstream)>& body) {
  return enter(function, needs::context, [&] {
    CUstream stream = find_stream(handle);
    return stream != nullptr ? body(stream) : CUDA_ERROR_INVALID_HANDLE;
  });
}

CUresult add_work(const char* function, CUstream handle, const work& next) {
  return on_stream(function, handle, [&](CUstream stream) {
    enqueue(stream, next);
    return CUDA_SUCCESS;
  });
}

} // namespace

void start_worker() {
  std::thread(serve).detach();
}

CUstream find_stream(CUstream handle) {
  if (handle == nullptr || handle == CU_STREAM_LEGACY)
    return current_context() != nullptr ? current_context()->legacy : nullptr;
  return the_machine().streams.contains(handle) && !handle->is_destroyed ? handle : nullptr;
}

CUstream make_stream(CUcontext owner, bool is_blocking) {
  return *the_machine().streams.insert(new CUstream_st{owner, is_blocking}).first;
}

// The legacy stream and the blocking streams of a context wait for each other.
receipt enqueue(CUstream stream, work next) {
  for (CUstream other : the_machine().streams)
    if (other->owner == stream->owner && other->is_blocking && stream->is_blocking &&
        (other == stream->owner->legacy) != (stream == stream->owner->legacy) &&
        !other->queue.empty())
      next.after.push_back(tail_of(other));
  next.due = clock::now() + delay;
  next.done = std::make_shared<bool>(false);
  if (stream->queue.empty())
    the_machine().has_work.notify_one();
  return stream->queue.emplace_back(std::move(next)).done;
}

void await(const receipt& awaited) {
  while (status_of(awaited) != CUDA_SUCCESS) {
    the_machine().mutex.unlock();
    std::this_thread::sleep_for(delay);
    the_machine().mutex.lock();
  }
}

void synchronize(CUcontext context) {
  std::vector<receipt> tails;
  for (CUstream stream : the_machine().streams)
    if (stream->owner == context)
      tails.push_back(tail_of(stream));
  std::ranges::for_each(tails, await);
}

} // namespace stand_in

using namespace stand_in;

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return enter(__func__, needs::context, [&] {
    *stream = make_stream(current_context(), (flags & CU_STREAM_NON_BLOCKING) == 0);
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamDestroy(CUstream handle) {
  const auto body = [&] {
    if (find_stream(handle) != handle)
      violation("cuStreamDestroy needs a stream that the program made");
    handle->is_destroyed = true;
    return CUDA_SUCCESS;
  };
  return enter(__func__, needs::initialisation, body, effect::releases);
}

CUresult cuStreamGetCtx(CUstream handle, CUcontext* context) {
  return enter(__func__, needs::initialisation, [&] {
    CUstream stream = find_stream(handle);
    *context = stream != nullptr ? stream->owner : nullptr;
    return stream != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
  });
}

CUresult cuStreamQuery(CUstream handle) {
  return on_stream(__func__, handle, [](CUstream stream) { return status_of(tail_of(stream)); });
}

CUresult cuStreamSynchronize(CUstream handle) {
  return on_stream(__func__, handle, [](CUstream stream) {
    await(enqueue(stream, {}));
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamWaitEvent(CUstream handle, CUevent event, unsigned /*flags*/) {
  return on_stream(__func__, handle, [&](CUstream stream) {
    if (!the_machine().events.contains(event))
      return CUDA_ERROR_INVALID_HANDLE;
    if (event->captured != nullptr)
      enqueue(stream, {.after = {event->captured}});
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamWaitValue32(CUstream handle, CUdeviceptr address, cuuint32_t value,
                             unsigned flags) {
  return on_stream(__func__, handle, [&](CUstream stream) {
    const allocation* const memory = find_allocation(address, sizeof value);
    if (memory == nullptr || memory->what == kind::managed || flags != CU_STREAM_WAIT_VALUE_GEQ)
      return CUDA_ERROR_INVALID_VALUE;
    enqueue(stream, {.gate = reinterpret_cast<cuuint32_t*>(reach(address)), .gate_value = value});
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamAddCallback(CUstream handle, CUstreamCallback callback, void* data,
                             unsigned /*flags*/) {
  return add_work(__func__, handle, {.callback = [=] { callback(handle, CUDA_SUCCESS, data); }});
}

CUresult cuLaunchHostFunc(CUstream handle, CUhostFn function, void* data) {
  return add_work(__func__, handle, {.callback = [=] { function(data); }});
}

CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  return enter(__func__, needs::context, [&] {
    *event = *the_machine().events.insert(new CUevent_st{current_context()}).first;
    return CUDA_SUCCESS;
  });
}

CUresult cuEventDestroy(CUevent event) {
  const auto body = [&] {
    if (the_machine().events.erase(event) == 0)
      violation("cuEventDestroy needs an event");
    delete event;
    return CUDA_SUCCESS;
  };
  return enter(__func__, needs::initialisation, body, effect::releases);
}

CUresult cuEventRecord(CUevent event, CUstream handle) {
  return on_stream(__func__, handle, [&](CUstream stream) {
    if (!the_machine().events.contains(event) || event->owner != stream->owner)
      return CUDA_ERROR_INVALID_HANDLE;
    event->captured = enqueue(stream, {});
    return CUDA_SUCCESS;
  });
}

CUresult cuEventQuery(CUevent event) {
  return enter(__func__, needs::initialisation, [&] {
    return the_machine().events.contains(event) ? status_of(event->captured)
                                                : CUDA_ERROR_INVALID_HANDLE;
  });
}
