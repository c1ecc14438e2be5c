#pragma once

#include <span>
#include <vector>

namespace missive {

/// Consecutive ranks on one host.
struct host_run {
  int host = 0;
  int ranks = 0;

  bool operator==(const host_run&) const = default;
};

/// Which host each rank of a job is on. Hosts are numbered in the order of their lowest ranks.
/// It is a pattern of runs that repeats, so block and cyclic layouts cost memory only by the host.
class host_map {
public:
  /// All ranks on one host.
  explicit host_map(int size = 1);

  /// Deals `size` ranks out by `pattern`, again and again. The pattern's hosts may have any
  /// numbers, and get new ones. Throws unless the size and every run are positive.
  host_map(std::span<const host_run> pattern, int size);

  [[nodiscard]] int size() const noexcept { return size_; }
  [[nodiscard]] int host_count() const noexcept { return static_cast<int>(hosts_.size()); }

  [[nodiscard]] int host_of(int rank) const noexcept;

  /// How many lower ranks are on the same host.
  [[nodiscard]] int index_on_host(int rank) const noexcept;

  /// How many ranks `host` has.
  [[nodiscard]] int count_on(int host) const noexcept;

  /// The rank with that `index_on_host`.
  [[nodiscard]] int rank_at(int host, int index) const noexcept;

  /// All of a host's ranks, in order.
  [[nodiscard]] std::vector<int> ranks_on(int host) const;

  /// With `size`, it makes an equal map.
  [[nodiscard]] std::vector<host_run> pattern() const;

private:
  /// A run in the first round of the pattern.
  struct placed_run {
    int first_rank;
    int first_index;
    int host;
    int ranks;
  };

  struct host_share {
    int ranks_a_round = 0;
    std::vector<int> runs;
  };

  [[nodiscard]] const placed_run& run_of(int rank) const noexcept;

  int size_;
  int period_ = 0;
  std::vector<placed_run> runs_;
  std::vector<host_share> hosts_;
};

} // namespace missive
