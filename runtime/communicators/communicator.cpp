#include "runtime/communicators/communicator.hpp"

#include "runtime/collectives/shared_slots.hpp"
#include "runtime/dynamic/ties.hpp"
#include "runtime/survival/losses.hpp"

#include <mutex>
#include <unordered_map>
#include <utility>

namespace missive {
namespace {

/// SplitMix64's output function: a bijection in which every bit affects every other.
std::uint64_t scramble(std::uint64_t bits) noexcept {
  bits += 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// The `ordinal`th child of a series. Two contexts are equal with a chance of 2^-63.
communicator_identity mint(const communicator_identity& parent, std::uint64_t ordinal,
                           std::uint64_t colour, std::uint64_t shard_offset) noexcept {
  return {derive_context(mix(parent.context, ordinal), colour),
          static_cast<unsigned>((parent.home_shard + shard_offset + ordinal) % shard_count)};
}

} // namespace

std::uint64_t mix(std::uint64_t digest, std::uint64_t value) noexcept {
  return scramble(scramble(digest) + value);
}

struct communicator::use_counts {
  std::unordered_map<std::uint64_t, std::uint64_t> count_by_key;
};

communicator::communicator(rank_actor& actor, group_ref members, int rank,
                           communicator_identity identity, group_ref remote)
    : actor_(actor), members_(std::move(members)),
      addressed_(remote ? std::move(remote) : members_), rank_(rank),
      is_inter_(addressed_ != members_), identity_(identity) {
  actor_.users_of(identity_.home_shard).fetch_add(1, std::memory_order_relaxed);
  count_ties(*members_, *addressed_, 1);
  survival::enrol(*this);
}

communicator::~communicator() {
  actor_.users_of(identity_.home_shard).fetch_sub(1, std::memory_order_relaxed);
  count_ties(*members_, *addressed_, -1);
  survival::retire(*this);
}

communicator_identity communicator::mint_child(std::uint64_t colour) noexcept {
  return mint(identity_, ++children_, colour, 0);
}

communicator_identity communicator::mint_private_child(std::uint64_t key) {
  return mint(identity_, count_use(key), scramble(key), key);
}

std::uint64_t communicator::count_use(std::uint64_t key) {
  // One for all communicators, since this is rare and they should be cheap to make.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (!use_counts_)
    use_counts_ = std::make_unique<use_counts>();
  return ++use_counts_->count_by_key[key];
}

} // namespace missive
