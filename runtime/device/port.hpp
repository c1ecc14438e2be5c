#pragma once

#include "runtime/device/lane.hpp"
#include "runtime/device/region.hpp"

namespace missive::device {

/// Queues copies between a buffer on a GPU, seen as its packed stream, and `flat` memory. That is
/// pinned memory of ours or, if the buffer `has_kernels` or `is_flat`, memory beside it.
class port {
public:
  port(lane& queue, const region& memory) noexcept : lane_(queue), memory_(memory) {}

  void read(std::size_t offset, std::byte* flat, std::size_t bytes) {
    move(true, offset, flat, bytes);
  }
  void write(std::size_t offset, std::byte* flat, std::size_t bytes) {
    move(false, offset, flat, bytes);
  }

private:
  void move(bool packs, std::size_t offset, std::byte* flat, std::size_t bytes);
  void move_by_kernel(bool packs, std::size_t offset, std::byte* flat, std::size_t bytes);
  void move_by_rows(bool packs, std::size_t offset, std::byte* flat, std::size_t bytes);
  [[nodiscard]] bool upload_tables(const plan& moves);

  lane& lane_;
  region memory_;
  lease tables_on_host_;
  lease tables_;
  /// Has every bit that any address or length in the plan has.
  std::size_t bits_ = 0;
};

} // namespace missive::device
