#include "runtime/startup/host_map.hpp"

#include "base/error.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace missive {

host_map::host_map(int size) : host_map(std::array{host_run{0, size}}, size) {}

host_map::host_map(std::span<const host_run> pattern, int size) : size_(size) {
  if (size < 1 || pattern.empty() ||
      std::ranges::any_of(pattern, [](const host_run& run) { return run.ranks < 1; }))
    fail(errc::invalid_argument, "the layout of a job of {} ranks has an empty part", size);
  std::map<int, int> numbers;
  for (const host_run& run : pattern) {
    const int ranks = std::min(run.ranks, size - period_);
    if (ranks == 0)
      break;
    const int host = numbers.emplace(run.host, host_count()).first->second;
    hosts_.resize(numbers.size());
    if (runs_.empty() || runs_.back().host != host) {
      hosts_[host].runs.push_back(static_cast<int>(runs_.size()));
      runs_.push_back({period_, hosts_[host].ranks_a_round, host, 0});
    }
    runs_.back().ranks += ranks;
    hosts_[host].ranks_a_round += ranks;
    period_ += ranks;
  }
}

const host_map::placed_run& host_map::run_of(int rank) const noexcept {
  return *(std::ranges::upper_bound(runs_, rank % period_, {}, &placed_run::first_rank) - 1);
}

int host_map::host_of(int rank) const noexcept {
  return run_of(rank).host;
}

int host_map::index_on_host(int rank) const noexcept {
  const placed_run& run = run_of(rank);
  return rank / period_ * hosts_[run.host].ranks_a_round + run.first_index +
         (rank % period_ - run.first_rank);
}

int host_map::count_on(int host) const noexcept {
  int count = size_ / period_ * hosts_[host].ranks_a_round;
  for (const int run : hosts_[host].runs)
    count += std::clamp(size_ % period_ - runs_[run].first_rank, 0, runs_[run].ranks);
  return count;
}

int host_map::rank_at(int host, int index) const noexcept {
  const host_share& share = hosts_[host];
  const int within = index % share.ranks_a_round;
  const auto first_index = [&](int run) { return runs_[run].first_index; };
  const placed_run& run =
      runs_[*(std::ranges::upper_bound(share.runs, within, {}, first_index) - 1)];
  return index / share.ranks_a_round * period_ + run.first_rank + (within - run.first_index);
}

std::vector<int> host_map::ranks_on(int host) const {
  std::vector<int> ranks(count_on(host));
  for (int index = 0; int& rank : ranks)
    rank = rank_at(host, index++);
  return ranks;
}

std::vector<host_run> host_map::pattern() const {
  std::vector<host_run> pattern;
  pattern.reserve(runs_.size());
  for (const placed_run& run : runs_)
    pattern.push_back({run.host, run.ranks});
  return pattern;
}

} // namespace missive
