#include "transports/verbs/frame_stream.hpp"

#include <cstring>

namespace missive::verbs {

bool frame_parser::parse(std::span<const std::byte> packet, frame_sink& sink) {
  std::span<const std::byte> rest = packet;
  if (!unfinished_.empty()) [[unlikely]] {
    unfinished_.insert(unfinished_.end(), packet.begin(), packet.end());
    rest = unfinished_;
  }
  while (rest.size() >= sizeof(frame_prefix)) {
    frame_prefix next;
    std::memcpy(&next, rest.data(), sizeof next);
    if (next.size > largest_payload) [[unlikely]]
      return false;
    if (frame_bytes(next.size) > rest.size())
      break;
    // Even if the sink has had enough: a packet that is held back is missing for every peer.
    sink.on_frame(static_cast<std::uint8_t>(next.kind), next.header, rest.data() + sizeof next,
                  next.size);
    rest = rest.subspan(frame_bytes(next.size));
  }
  if (rest.size() != unfinished_.size() || rest.data() != unfinished_.data())
    unfinished_ = std::vector(rest.begin(), rest.end());
  return true;
}

} // namespace missive::verbs
