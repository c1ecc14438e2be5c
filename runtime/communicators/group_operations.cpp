#include "runtime/communicators/group_operations.hpp"

#include "base/error.hpp"

#include <utility>
#include <vector>

namespace missive {
namespace {

void check_rank(const group& whole, std::int64_t rank) {
  if (rank < 0 || rank >= whole.size())
    fail(errc::invalid_rank, "rank {} is not in a group of {}", rank, whole.size());
}

/// Distinct ranks of a group, in the order that they were named.
class selection {
public:
  selection(const group& whole, std::span<const int> ranks) : selection(whole) {
    for (const int rank : ranks)
      add(rank);
  }

  selection(const group& whole, std::span<const rank_range> ranges) : selection(whole) {
    for (const rank_range& range : ranges)
      add(range);
  }

  [[nodiscard]] group_ref chosen() { return make_ref<group>(std::move(peers_)); }

  [[nodiscard]] group_ref rest() const {
    std::vector<peer_id> peers;
    for (int rank = 0; rank < whole_.size(); ++rank)
      if (!named_[rank])
        peers.push_back(whole_.peer(rank));
    return make_ref<group>(std::move(peers));
  }

private:
  explicit selection(const group& whole) : whole_(whole), named_(whole.size()) {}

  void add(std::int64_t rank) {
    check_rank(whole_, rank);
    if (named_[rank])
      fail(errc::invalid_rank, "rank {} is named twice", rank);
    named_[rank] = true;
    peers_.push_back(whole_.peer(static_cast<int>(rank)));
  }

  void add(const rank_range& range) {
    const std::int64_t length = std::int64_t{range.last} - range.first;
    if (range.stride == 0 || (length != 0 && (length < 0) != (range.stride < 0)))
      fail(errc::invalid_argument, "a stride of {} never leads from rank {} to rank {}",
           range.stride, range.first, range.last);
    for (std::int64_t step = 0; step <= length / range.stride; ++step)
      add(range.first + (step * range.stride));
  }

  const group& whole_;
  std::vector<bool> named_;
  std::vector<peer_id> peers_;
};

/// Appends the members of `source` whose membership of `other` is `wanted`.
std::vector<peer_id> filter(const group& source, const group& other, bool wanted,
                            std::vector<peer_id> peers = {}) {
  for (int rank = 0; rank < source.size(); ++rank)
    if (other.rank_of(source.peer(rank)).has_value() == wanted)
      peers.push_back(source.peer(rank));
  return peers;
}

} // namespace

group_ref include(const group& whole, std::span<const int> ranks) {
  return selection(whole, ranks).chosen();
}

group_ref exclude(const group& whole, std::span<const int> ranks) {
  return selection(whole, ranks).rest();
}

group_ref include_ranges(const group& whole, std::span<const rank_range> ranges) {
  return selection(whole, ranges).chosen();
}

group_ref exclude_ranges(const group& whole, std::span<const rank_range> ranges) {
  return selection(whole, ranges).rest();
}

group_ref group_union(const group& first, const group& second) {
  return make_ref<group>(filter(second, first, false, filter(first, first, true)));
}

group_ref group_intersection(const group& first, const group& second) {
  return make_ref<group>(filter(first, second, true));
}

group_ref group_difference(const group& first, const group& second) {
  return make_ref<group>(filter(first, second, false));
}

similarity compare(const group& first, const group& second) {
  if (first.size() != second.size())
    return similarity::unequal;
  similarity result = similarity::identical;
  for (int rank = 0; rank < first.size(); ++rank) {
    const std::optional<int> other = second.rank_of(first.peer(rank));
    if (!other)
      return similarity::unequal;
    if (*other != rank)
      result = similarity::similar;
  }
  return result;
}

std::optional<int> translate(const group& from, int rank, const group& to) {
  check_rank(from, rank);
  return to.rank_of(from.peer(rank));
}

} // namespace missive
