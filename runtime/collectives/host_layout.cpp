#include "runtime/collectives/host_layout.hpp"

#include "runtime/communicators/communicator.hpp"
#include "runtime/communicators/naming.hpp"
#include "transports/transport.hpp"

#include <algorithm>
#include <map>

namespace missive::collectives {

std::unique_ptr<const host_layout> host_layout::of(const communicator& team) {
  if (team.size() < 3 || !team.actor().carrier().spans_hosts() || !is_of_one_job(team))
    return nullptr;
  auto layout = std::make_unique<const host_layout>(team);
  const auto hosts = std::ssize(layout->hosts_);
  return hosts > 1 && hosts < team.size() ? std::move(layout) : nullptr;
}

bool is_on_crowded_host(const communicator& team) {
  if (!team.actor().options().crowded || !is_of_one_job(team))
    return false;
  const transport& carrier = team.actor().carrier();
  for (int rank = 1; rank < team.size(); ++rank)
    if (carrier.host_of(team.members()->peer(rank)) != carrier.host_of(team.members()->peer(0)))
      return false;
  return true;
}

host_layout::host_layout(const communicator& team) : team_(team) {
  const unsigned own_host = host_of(team.rank());
  std::map<unsigned, int> indexes;
  for (int rank = 0; rank < team.size(); ++rank) {
    const unsigned host = host_of(rank);
    const auto [entry, is_new] = indexes.try_emplace(host, static_cast<int>(indexes.size()));
    if (is_new)
      lowest_ranks_.push_back(rank);
    is_in_order_ &= entry->second + 1 == std::ssize(indexes);
    if (rank == team.rank())
      own_index_ = static_cast<int>(neighbours_.size());
    if (host == own_host)
      neighbours_.push_back(rank);
  }
  own_host_index_ = indexes[own_host];
  hosts_.assign(indexes.begin(), indexes.end());
}

unsigned host_layout::host_of(int rank) const noexcept {
  return team_.actor().carrier().host_of(team_.members()->peer(rank));
}

int host_layout::leader_index(int root) const noexcept {
  const auto found = std::ranges::lower_bound(neighbours_, root);
  return found != neighbours_.end() && *found == root
             ? static_cast<int>(found - neighbours_.begin())
             : 0;
}

subteam host_layout::leaders(int root) const noexcept {
  const auto found = std::ranges::lower_bound(hosts_, std::pair(host_of(root), 0));
  return {lowest_ranks_, own_host_index_, root, found->second};
}

} // namespace missive::collectives
