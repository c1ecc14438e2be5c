#pragma once

#include "runtime/protocols/window_service.hpp"
#include "runtime/windows/layout_code.hpp"

#include <vector>

namespace missive {
class shard;
}

namespace missive::windows {

class agent;

/// Hands a shard's one-sided frames to their windows. Only the owner of the shard may call it.
class port final : public window_service {
public:
  [[nodiscard]] static port& of(shard& home);

  /// Returns the number by which peers are to call the window.
  [[nodiscard]] std::uint32_t enrol(agent& window);
  void dismiss(std::uint32_t number) noexcept;

  [[nodiscard]] layout_decoder& layouts() noexcept { return layouts_; }

  void on_frame(peer_id sender, frame_header header, const std::byte* payload,
                std::size_t size) override;
  void on_death(peer_id peer) override;

private:
  std::vector<agent*> windows_;
  std::vector<std::uint32_t> vacant_;
  layout_decoder layouts_;
};

} // namespace missive::windows
