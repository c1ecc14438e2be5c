#include "runtime/communicators/group.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace missive {

group::group(std::vector<peer_id> members) : size_(static_cast<int>(members.size())) {
  const auto leaves_gap = [](peer_id left, peer_id right) { return left + 1 != right; };
  if (std::ranges::adjacent_find(members, leaves_gap) == members.end()) {
    first_ = members.empty() ? 0 : members.front();
    return;
  }
  members_ = std::move(members);
  ranks_by_peer_.resize(members_.size());
  std::iota(ranks_by_peer_.begin(), ranks_by_peer_.end(), 0);
  std::ranges::sort(ranks_by_peer_, {}, [&](int rank) { return members_[rank]; });
}

std::optional<int> group::rank_of(peer_id member) const noexcept {
  if (members_.empty()) {
    const peer_id distance = member - first_;
    if (distance >= static_cast<peer_id>(size_))
      return std::nullopt;
    return static_cast<int>(distance);
  }
  const auto found = std::ranges::lower_bound(ranks_by_peer_, member, {},
                                              [&](int rank) { return members_[rank]; });
  if (found == ranks_by_peer_.end() || members_[*found] != member)
    return std::nullopt;
  return *found;
}

} // namespace missive
