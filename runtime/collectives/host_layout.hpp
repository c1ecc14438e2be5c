#pragma once

#include <memory>
#include <span>
#include <vector>

namespace missive {
class communicator;
}

namespace missive::collectives {

/// Some ranks of a communicator, among which an algorithm runs as if there were no others.
struct subteam {
  [[nodiscard]] int rank_at(int index) const noexcept {
    return index == stand_in_index ? stand_in : ranks[index];
  }

  std::span<const int> ranks;
  int own_index = 0;
  /// A rank that takes the place of one of `ranks`.
  int stand_in = 0;
  int stand_in_index = -1;
};

/// How a communicator's members are spread over hosts, as one of them sees it.
class host_layout {
public:
  /// Null unless there are several hosts and one of them has several members.
  [[nodiscard]] static std::unique_ptr<const host_layout> of(const communicator& team);

  explicit host_layout(const communicator& team);

  /// Whether each host's ranks follow each other.
  [[nodiscard]] bool is_in_order() const noexcept { return is_in_order_; }

  /// The members on this host, in order.
  [[nodiscard]] subteam neighbours() const noexcept { return {neighbours_, own_index_}; }

  /// The index among `neighbours` of the one that speaks for this host: `root` on its own host, and
  /// otherwise the lowest.
  [[nodiscard]] int leader_index(int root) const noexcept;

  /// Those that speak for their hosts, in the order of the hosts' lowest ranks. `root` is at
  /// `stand_in_index`.
  [[nodiscard]] subteam leaders(int root) const noexcept;

private:
  [[nodiscard]] unsigned host_of(int rank) const noexcept;

  const communicator& team_;
  std::vector<int> neighbours_;
  std::vector<int> lowest_ranks_;
  /// Each host's number and its index in `lowest_ranks_`, sorted.
  std::vector<std::pair<unsigned, int>> hosts_;
  int own_index_ = 0;
  int own_host_index_ = 0;
  bool is_in_order_ = true;
};

[[nodiscard]] bool is_on_crowded_host(const communicator& team);

} // namespace missive::collectives
