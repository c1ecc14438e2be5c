#pragma once

// A stand-in for libcuda.so.1, with two GPUs. It holds its caller to the rules in <cuda.h>: a call
// that the driver would refuse gets the driver's error, and one whose effect the header leaves
// undefined, or that would wait for a stream, ends the process.

#include <cuda.h>

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace stand_in {

/// Is set once a piece of work has run.
using receipt = std::shared_ptr<bool>;

struct work {
  std::function<void()> effect = nullptr;
  /// Runs in the driver's own thread, which may not call the driver meanwhile.
  std::function<void()> callback = nullptr;
  const volatile cuuint32_t* gate = nullptr;
  cuuint32_t gate_value = 0;
  std::vector<receipt> after = {};
  std::chrono::steady_clock::time_point due = {};
  receipt done = nullptr;
};

} // namespace stand_in

struct CUstream_st {
  CUcontext owner;
  bool is_blocking;
  bool is_destroyed = false;
  std::deque<stand_in::work> queue = {};
};

struct CUctx_st {
  CUdevice device;
  unsigned long long id = 0;
  int references = 0;
  CUstream legacy = nullptr;
};

struct CUevent_st {
  CUcontext owner;
  stand_in::receipt captured = nullptr;
};

namespace stand_in {

enum class kind { device, managed, pinned, pool, virtual_memory, imported };

struct allocation {
  kind what;
  CUdeviceptr start;
  std::size_t bytes;
  /// Null for pool and virtual memory.
  CUcontext owner;
  CUdevice device;
  unsigned long long id;
  int file = -1;
  /// Of an imported one.
  CUipcMemHandle handle = {};
  int references = 0;
};

struct machine {
  std::mutex mutex;
  std::condition_variable has_work;
  bool is_initialised = false;
  std::set<CUcontext> contexts;
  std::set<CUstream> streams;
  std::set<CUevent> events;
  std::map<CUdeviceptr, allocation> allocations;
  unsigned long long last_id = 0;
  int primary_references = 0;
  std::size_t bytes_over_the_bus = 0;
  std::map<std::string, std::size_t, std::less<>> calls;
  std::string failing;
  int calls_before_failure = 0;
  bool has_failed = false;
};

inline constexpr int device_count = 2;
inline thread_local bool is_in_callback = false;

machine& the_machine();
/// Null if the calling thread has none.
CUcontext current_context();
bool refuses(const char* feature);
[[noreturn]] void violation(const char* rule);

enum class needs { nothing, initialisation, context };
/// A call that gives something up does so even when it is made to fail, as nobody could retry it.
enum class effect { fails_cleanly, releases };

/// Runs the body of an exported function, if the call is allowed.
CUresult enter(const char* function, needs required, const std::function<CUresult()>& body,
               effect how = effect::fails_cleanly);

void start_worker();
/// Null if `handle` is no stream.
CUstream find_stream(CUstream handle);
CUstream make_stream(CUcontext owner, bool is_blocking);
receipt enqueue(CUstream stream, work next);
/// Lets go of the machine while it waits.
void await(const receipt& awaited);
void synchronize(CUcontext context);

/// The allocation that holds all of the range, or null.
allocation* find_allocation(CUdeviceptr address, std::size_t bytes = 1);
/// Where the stand-in itself reaches an address. Device memory faults at its own address.
std::byte* reach(CUdeviceptr address);
void free_allocations_of(CUcontext context);

} // namespace stand_in
