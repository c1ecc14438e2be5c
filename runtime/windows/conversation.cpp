#include "runtime/windows/conversation.hpp"

namespace missive::windows {

conversation& conversations::begin(int rank) {
  const auto index = static_cast<std::size_t>(rank);
  all_.resize(std::max(all_.size(), index + 1));
  outbox& out = home.link_to(team.members()->peer(rank)).out();
  all_[index] = std::make_unique<conversation>(out, rank, memory[rank].number);
  return *all_[index];
}

void conversations::look_up(peer_id peer) {
  const std::optional<int> rank = team.members()->rank_of(peer);
  if (!rank)
    fail_malformed_frame();
  last_ = &with(*rank);
  last_peer_ = peer;
}

} // namespace missive::windows
