#include "runtime/protocols/frame_data.hpp"
#include "runtime/protocols/thresholds.hpp"

#include <algorithm>
#include <array>

namespace missive {
namespace {

const std::size_t k_w = thresholds::knob("K_W", 1024), k_r = thresholds::knob("K_R", 1024), k_bw = thresholds::knob("K_BW", 1024), k_br = thresholds::knob("K_BR", 1<<30);

/// A string move overwrites whole lines without first fetching them from the core that has them,
/// which is three times as fast as vector stores. The C library can't know to choose it.
void copy_lines(std::byte* to, const std::byte* from, std::size_t size, std::size_t k) noexcept {
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  if (size >= k) {
    asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
    return;
  }
#endif
  std::memcpy(to, from, size);
}

} // namespace

void write_much_data(const buffer& data, std::size_t offset, std::byte* payload,
                     std::size_t size) noexcept {
  if (data.layout == nullptr) {
    copy_lines(payload, data.base + offset, size, k_w);
  } else if (size < k_bw) {
    data.pack(offset, payload, size);
  } else {
    alignas(64) std::array<std::byte, 8192> nearby;
    for (std::size_t done = 0; done < size; done += nearby.size()) {
      const std::size_t step = std::min(nearby.size(), size - done);
      data.pack(offset + done, nearby.data(), step);
      copy_lines(payload + done, nearby.data(), step, k_w);
    }
  }
}

void read_much_data(const buffer& data, std::size_t offset, const std::byte* payload,
                    std::size_t size) noexcept {
  if (data.layout == nullptr) {
    copy_lines(data.base + offset, payload, size, k_r);
  } else if (size < k_br) {
    data.unpack(offset, payload, size);
  } else {
    alignas(64) std::array<std::byte, 8192> nearby;
    for (std::size_t done = 0; done < size; done += nearby.size()) {
      const std::size_t step = std::min(nearby.size(), size - done);
      copy_lines(nearby.data(), payload + done, step, k_r);
      data.unpack(offset + done, nearby.data(), step);
    }
  }
}

} // namespace missive
