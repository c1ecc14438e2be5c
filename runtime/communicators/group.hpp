#pragma once

#include "base/ref_counted.hpp"
#include "transports/address.hpp"

#include <utility>
#include <vector>

namespace missive {

/// An ordered set of processes. Immutable, so any thread may use it.
class group : public ref_counted<group> {
public:
  /// The peers from `first` on. Takes no memory for each member.
  group(peer_id first, int size) noexcept : first_(first), size_(size) {}
  explicit group(std::vector<peer_id> members) noexcept
      : size_(static_cast<int>(members.size())), members_(std::move(members)) {}

  [[nodiscard]] int size() const noexcept { return size_; }

  [[nodiscard]] peer_id peer(int rank) const noexcept {
    return members_.empty() ? first_ + rank : members_[rank];
  }

private:
  peer_id first_ = 0;
  int size_;
  std::vector<peer_id> members_;
};

using group_ref = ref<const group>;

} // namespace missive
