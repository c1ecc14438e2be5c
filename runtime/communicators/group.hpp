#pragma once

#include "base/ref_counted.hpp"
#include "transports/address.hpp"

#include <optional>
#include <vector>

namespace missive {

/// An ordered set of processes. Immutable, so any thread may use it.
class group : public ref_counted<group> {
public:
  /// The peers from `first` on. Takes no memory for each member.
  group(peer_id first, int size) noexcept : first_(first), size_(size) {}
  /// No peer may appear twice. Consecutive peers take no memory either.
  explicit group(std::vector<peer_id> members);

  [[nodiscard]] int size() const noexcept { return size_; }

  [[nodiscard]] peer_id peer(int rank) const noexcept {
    return members_.empty() ? first_ + rank : members_[rank];
  }

  /// None unless `member` is one. Takes logarithmic time.
  [[nodiscard]] std::optional<int> rank_of(peer_id member) const noexcept;

private:
  peer_id first_ = 0;
  int size_;
  std::vector<peer_id> members_;
  std::vector<int> ranks_by_peer_;
};

using group_ref = ref<const group>;

} // namespace missive
