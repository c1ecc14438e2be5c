#pragma once

#include "transports/cuda/driver/imports.hpp"
#include "transports/cuda/driver/stock.hpp"

#include <atomic>
#include <shared_mutex>

namespace missive::cuda {

class driver_context final : public context {
public:
  explicit driver_context(CUcontext handle) noexcept
      : handle_(handle), stock_(handle), imports_(handle) {}

  [[nodiscard]] stream default_stream() const noexcept override { return CU_STREAM_LEGACY; }

  fault take(resource kind, std::size_t bytes, void*& taken) noexcept override {
    return stock_.take(kind, bytes, taken);
  }
  void give_back(resource kind, std::size_t bytes, void* taken) noexcept override {
    const std::shared_lock lock(freeing_);
    stock_.give_back(kind, bytes, taken, held_streams_);
  }

  fault copy(stream queue, void* to, const void* from, std::size_t bytes) noexcept override;
  fault copy_rows(stream queue, const row_copy& rows) noexcept override;
  bool load_kernels(const void* image) noexcept override;
  fault launch(stream queue, const char* kernel, const void* parameter,
               std::size_t items) noexcept override;

  fault record(stream queue, event mark) noexcept override;
  fault wait_for_event(stream queue, event mark) noexcept override;
  fault wait_for_word(stream queue, const void* word) noexcept override;
  fault notify(stream queue, void (*listener)(void*), void* argument) noexcept override;
  progress query_event(event mark) noexcept override;
  progress query_stream(stream queue) noexcept override;

  std::optional<exported_memory> export_memory(const void* address) noexcept override;
  std::byte* open(std::uint32_t exporter, const exported_memory& memory) noexcept override {
    const std::shared_lock lock(freeing_);
    return imports_.open(exporter, memory, may_free());
  }
  void close(std::byte* start) noexcept override {
    const std::shared_lock lock(freeing_);
    imports_.close(start, may_free());
  }

  void count_held_streams(int change) noexcept override {
    // A thread that has just found none held must finish freeing before one is.
    std::unique_lock lock(freeing_, std::defer_lock);
    if (change > 0)
      lock.lock();
    held_streams_ += change;
  }

private:
  [[nodiscard]] bool may_free() const noexcept { return held_streams_.load() == 0; }

  /// Makes a call with this context current.
  template <class Call>
  [[nodiscard]] fault inside(Call call) const noexcept {
    const current_context entered(handle_);
    return entered.failure() != nullptr ? entered.failure() : call();
  }

  CUcontext handle_;
  stock stock_;
  imports imports_;
  std::once_flag loading_;
  CUmodule kernels_ = nullptr;
  std::shared_mutex freeing_;
  std::atomic<int> held_streams_{0};
};

} // namespace missive::cuda
