#include "transports/verbs/reader.hpp"

namespace missive::verbs {
namespace {

constexpr std::size_t pieces_at_once = 4;
// The peer's small messages queue behind the pieces that it is asked for.
constexpr std::size_t largest_piece = 2 << 20;

} // namespace

void reader::add(std::byte* to, const remote_memory& from, std::size_t bytes) {
  copies_.push_back({to, from, bytes});
}

void reader::advance(queue_pair& pair) {
  const std::size_t piece_bytes =
      std::min({largest_piece, std::size_t{nic_.link().attributes.max_msg_sz},
                nic_.plan().message_bytes / pieces_at_once});
  for (copy& next : copies_) {
    while (next.unposted > 0) {
      if (pieces_.size() == pieces_at_once || !pair.has_room())
        return;
      const std::size_t bytes = std::min(next.unposted, piece_bytes);
      pinned memory = nic_.pin(next.to, bytes, IBV_ACCESS_LOCAL_WRITE);
      if (!memory && !pieces_.empty())
        return;
      if (!memory) {
        next.failed = true;
        next.unposted = 0;
        break;
      }
      pair.read(*memory, next.from.address, static_cast<std::uint32_t>(next.from.block.offset));
      pieces_.push_back({std::move(memory), &next});
      ++next.pieces_under_way;
      next.to += bytes;
      next.from.address += bytes;
      next.unposted -= bytes;
    }
  }
}

void reader::on_piece_read() noexcept {
  --pieces_.front().whole->pieces_under_way;
  pieces_.erase(pieces_.begin());
}

bool reader::has_result() const noexcept {
  return !is_idle() && copies_.front().unposted == 0 && copies_.front().pieces_under_way == 0;
}

bool reader::take_result() noexcept {
  const bool failed = copies_.front().failed;
  copies_.pop_front();
  return failed;
}

} // namespace missive::verbs
