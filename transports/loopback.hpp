#pragma once

#include "transports/transport.hpp"

#include <array>

namespace missive {

/// A shard's channel to itself. Its owner delivers the frames before it lets go of the shard, so
/// nobody has to poll it or be woken for it.
class loopback final : public channel {
public:
  loopback() noexcept;

  [[nodiscard]] std::byte* reserve(std::size_t size) noexcept override;
  void commit(std::uint8_t kind, std::size_t size, frame_header header) noexcept override;
  [[nodiscard]] bool try_send(std::uint8_t kind, frame_header header, const std::byte* payload,
                              std::size_t size) noexcept override;
  void nudge() noexcept override {}

  [[nodiscard]] remote_memory expose(const std::byte* data, std::size_t bytes) override;
  [[nodiscard]] reach reaches(const remote_memory&) override { return reach::own_memory; }
  bool get(std::byte* to, const remote_memory& from, std::size_t offset,
           std::size_t bytes) override;

  [[nodiscard]] bool has_frames() const noexcept { return written_ != 0; }
  /// Hands all frames to the sink, also those that it sends meanwhile.
  void deliver();

private:
  struct alignas(32) prefix {
    frame_header header;
    std::uint32_t size;
    std::uint8_t kind;
  };

  static constexpr std::size_t capacity = 33 << 10;

  std::size_t written_ = 0;
  std::size_t read_ = 0;
  alignas(prefix) std::array<std::byte, capacity> frames_;
};

} // namespace missive
