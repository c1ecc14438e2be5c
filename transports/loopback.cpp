#include "transports/loopback.hpp"

#include "base/arithmetic.hpp"

#include <cstring>
#include <new>

namespace missive {

loopback::loopback() noexcept {
  max_payload = 32 << 10;
}

std::byte* loopback::reserve(std::size_t size) noexcept {
  const std::size_t start = written_ + sizeof(prefix);
  return start + size <= capacity ? frames_.data() + start : nullptr;
}

void loopback::commit(std::uint8_t kind, std::size_t size, frame_header header) noexcept {
  new (frames_.data() + written_) prefix{header, static_cast<std::uint32_t>(size), kind};
  written_ += sizeof(prefix) + round_up(size, alignof(prefix));
}

bool loopback::try_send(std::uint8_t kind, frame_header header, const std::byte* payload,
                        std::size_t size) noexcept {
  return reserve_and_commit(*this, kind, header, payload, size);
}

remote_memory loopback::expose(const std::byte* data, std::size_t) {
  return {reinterpret_cast<std::uint64_t>(data), {}};
}

bool loopback::get(std::byte* to, const remote_memory& from, std::size_t offset,
                   std::size_t bytes) {
  std::memcpy(to, reinterpret_cast<const std::byte*>(from.address) + offset, bytes);
  return true;
}

void loopback::deliver() {
  while (read_ < written_) {
    const std::byte* const start = frames_.data() + read_;
    const prefix& next = *std::launder(reinterpret_cast<const prefix*>(start));
    read_ += sizeof(prefix) + round_up(next.size, alignof(prefix));
    sink->on_frame(next.kind, next.header, start + sizeof(prefix), next.size);
  }
  read_ = written_ = 0;
}

} // namespace missive
