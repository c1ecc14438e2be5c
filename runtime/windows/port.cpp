#include "runtime/windows/port.hpp"

#include "runtime/windows/agent.hpp"

namespace missive::windows {

port& port::of(shard& home) {
  if (!home.windows())
    home.windows() = std::make_unique<port>();
  return static_cast<port&>(*home.windows());
}

std::uint32_t port::enrol(agent& window) {
  if (vacant_.empty()) {
    windows_.push_back(nullptr);
    vacant_.reserve(windows_.capacity());
    vacant_.push_back(static_cast<std::uint32_t>(windows_.size() - 1));
  }
  const std::uint32_t number = vacant_.back();
  vacant_.pop_back();
  windows_[number] = &window;
  return number;
}

void port::dismiss(std::uint32_t number) noexcept {
  windows_[number] = nullptr;
  vacant_.push_back(number);
}

[[gnu::flatten]] void port::on_frame(peer_id sender, frame_header header, const std::byte* payload,
                                     std::size_t size) {
  const auto heading = std::bit_cast<label>(header.first);
  if (heading.window >= windows_.size() || windows_[heading.window] == nullptr)
    fail(errc::peer_failed, "a peer is using a window that has been freed");
  agent& window = *windows_[heading.window];
  conversation& partner = window.talks.with_peer(sender);
  if (heading.what == verb::answer)
    window.origin.on_answer(partner, header, payload, size);
  else
    window.target.on_order(partner, header, payload, size);
}

void port::on_death(peer_id peer) {
  for (agent* const window : windows_) {
    const auto rank =
        window != nullptr ? window->talks.team.members()->rank_of(peer) : std::nullopt;
    if (conversation* const partner = rank ? window->talks.find(*rank) : nullptr) {
      window->origin.on_death(*partner);
      window->target.on_death(*partner);
    }
  }
}

} // namespace missive::windows
