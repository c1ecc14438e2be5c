#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

// What the runtime asks of the CUDA driver. Nothing here needs the Toolkit's headers, waits for a
// stream, or throws. Any thread may call anything, whichever context is current in it.

namespace missive::cuda {

/// Null, or the driver's account of a failure, which lasts as long as the process.
using fault = const char*;

/// A `CUstream` and a `CUevent`.
using stream = void*;
using event = void*;

class context;

/// What an address is to the driver.
struct place {
  /// Null for pageable host memory, and for device memory that has a `failure`.
  context* owner = nullptr;
  /// Device or managed memory, which the host leaves alone.
  bool is_device = false;
  fault failure = nullptr;
};

/// Whether this build had the Toolkit.
[[nodiscard]] bool is_built() noexcept;
/// Whether device buffers work here: the build has CUDA, it isn't turned off, and the machine has a
/// driver that is recent enough. Loads the driver to find out, but doesn't initialise it.
[[nodiscard]] bool is_supported() noexcept;

[[nodiscard]] bool is_device_memory(const void* address) noexcept;
/// Whether it is from `cuMemAlloc`: unlike managed, pool and virtual memory, that stays put.
[[nodiscard]] bool is_fixed_on_device(const void* address) noexcept;
[[nodiscard]] place locate(const void* address) noexcept;
/// For a default stream, the calling thread's current context.
[[nodiscard]] place locate_stream(stream queue) noexcept;

/// What a context keeps for reuse, because making it takes longer than a transfer.
enum class resource : std::uint8_t { own_stream, own_event, pinned_memory, device_memory };

/// Names an allocation to another process of the host.
struct exported_memory {
  std::array<char, 64> handle;
  /// Never reused by its process, unlike the address.
  std::uint64_t identity;
  std::uint64_t start;
  std::uint64_t bytes;
};

/// `rows` runs of `bytes` each, a pitch apart.
struct row_copy {
  void* to;
  std::size_t to_pitch;
  const void* from;
  std::size_t from_pitch;
  std::size_t bytes;
  std::size_t rows;
};

struct progress {
  bool is_over;
  fault failure;
};

/// One of the program's contexts. It lasts until the process ends.
class context {
public:
  /// The legacy default stream, which also waits for all blocking streams.
  [[nodiscard]] virtual stream default_stream() const noexcept = 0;

  [[nodiscard]] virtual fault take(resource kind, std::size_t bytes, void*& taken) noexcept = 0;
  /// Nothing that is queued may still use it.
  virtual void give_back(resource kind, std::size_t bytes, void* taken) noexcept = 0;

  /// Neither side may be pageable memory, for which the driver would wait.
  [[nodiscard]] virtual fault copy(stream queue, void* to, const void* from,
                                   std::size_t bytes) noexcept = 0;
  /// One side must be pinned memory.
  [[nodiscard]] virtual fault copy_rows(stream queue, const row_copy& rows) noexcept = 0;

  /// Loads the kernels, once. Returns whether this GPU can run them.
  [[nodiscard]] virtual bool load_kernels(const void* image) noexcept = 0;
  /// Runs a kernel with one parameter, which strides over its `items` by the size of the grid.
  [[nodiscard]] virtual fault launch(stream queue, const char* kernel, const void* parameter,
                                     std::size_t items) noexcept = 0;

  [[nodiscard]] virtual fault record(stream queue, event mark) noexcept = 0;
  [[nodiscard]] virtual fault wait_for_event(stream queue, event mark) noexcept = 0;
  /// Holds up later work until the word, which is in pinned memory, isn't zero.
  [[nodiscard]] virtual fault wait_for_word(stream queue, const void* word) noexcept = 0;
  /// Has a thread of the driver call `listener` when all work so far has finished or failed.
  [[nodiscard]] virtual fault notify(stream queue, void (*listener)(void*),
                                     void* argument) noexcept = 0;
  [[nodiscard]] virtual progress query_event(event mark) noexcept = 0;
  [[nodiscard]] virtual progress query_stream(stream queue) noexcept = 0;

  /// The allocation around `address`, if it is of a kind that can be exported.
  [[nodiscard]] virtual std::optional<exported_memory> export_memory(const void*) noexcept = 0;
  /// Maps an allocation of the process `exporter`. Returns its start, or null if that is refused.
  [[nodiscard]] virtual std::byte* open(std::uint32_t exporter,
                                        const exported_memory& memory) noexcept = 0;
  virtual void close(std::byte* start) noexcept = 0;

  /// Giving memory back to the driver may wait for every stream. So while one waits for a word that
  /// we are to set, nothing is given back.
  virtual void count_held_streams(int change) noexcept = 0;

protected:
  ~context() = default;
};

} // namespace missive::cuda
