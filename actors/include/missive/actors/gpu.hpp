#pragma once

// GPU memory in messages, and GPU work whose end is a message. docs/gpus.md has the rules.

#include <missive/actors/buffer.hpp>

#include <caf/actor.hpp>
#include <caf/meta/type_name.hpp>

#include <cstdint>

namespace missive::actors {

/// An array on a GPU. Copies share their elements, also with a message on its way. A message to
/// another rank brings that rank an array of its own.
template <class T>
class device_buffer {
  static_assert(std::is_trivially_copyable_v<T>,
                "a buffer's elements travel as bytes, so they must be trivially copyable");

public:
  device_buffer() noexcept = default;
  /// Uninitialised, in the calling thread's current CUDA context. Throws `std::runtime_error`.
  explicit device_buffer(std::size_t size)
      : bytes_(detail::shared_bytes::on_gpu(size, sizeof(T), false)) {}

  [[nodiscard]] std::size_t size() const noexcept { return bytes_.view().size() / sizeof(T); }
  [[nodiscard]] T* data() const noexcept { return reinterpret_cast<T*>(bytes_.view().data()); }

  friend caf::error inspect(caf::serializer& sink, device_buffer& self) {
    return self.bytes_.save(sink);
  }
  friend caf::error inspect(caf::deserializer& source, device_buffer& self) {
    return self.bytes_.load(source, sizeof(T), true);
  }
  friend std::string to_string(const device_buffer& self) {
    return "device_buffer of " + std::to_string(self.size());
  }

private:
  detail::shared_bytes bytes_;
};

/// From now on, the device buffers that this rank receives are made in the calling thread's current
/// CUDA context. Throws `std::runtime_error` if there is none.
void receive_on_current_gpu();

/// The message that ends a copy or a watch.
struct gpu_done {
  /// As it was given.
  std::uint64_t tag = 0;
  /// Has the driver's text if the work failed.
  caf::error error;

  template <class Inspector>
  friend typename Inspector::result_type inspect(Inspector& visit, gpu_done& self) {
    return visit(caf::meta::type_name("gpu_done"), self.tag, self.error);
  }
};

// These return at once, and later send `gpu_done` to `receiver`, an actor of this rank.

/// Either end may be any kind of memory, and must last until the message comes.
void start_copy(const caf::actor& receiver, std::uint64_t tag, void* to, const void* from,
                std::size_t bytes);
/// Watches the work that is on a `cudaStream_t` now.
void watch_stream(const caf::actor& receiver, std::uint64_t tag, void* stream);
/// Watches the work that a `cudaEvent_t` has captured. The calling thread needs a current context.
void watch_event(const caf::actor& receiver, std::uint64_t tag, void* event);

} // namespace missive::actors
