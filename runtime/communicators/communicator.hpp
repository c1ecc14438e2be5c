#pragma once

#include "base/ref_counted.hpp"
#include "runtime/collectives/team_state.hpp"
#include "runtime/communicators/group.hpp"
#include "runtime/diagnostics/listing.hpp"
#include "runtime/mailbox/envelope.hpp"
#include "runtime/messaging.hpp"
#include "runtime/rank_actor.hpp"

#include <cstdint>
#include <memory>

namespace missive {

class topology;

/// What all members agree on when a communicator is made.
struct communicator_identity {
  /// Even: the next number is the context of its collectives.
  context_id context;
  unsigned home_shard;
  /// Every member promised never to receive with `any_tag`, so tags may spread over the shards.
  bool sharded_by_tag = false;
  /// The shard was chosen for a thread's stream, so duplicates stay on it.
  bool has_streams = false;
};

/// Folds `value` into `digest`, so that different series of values give unrelated results.
[[nodiscard]] std::uint64_t mix(std::uint64_t digest, std::uint64_t value) noexcept;

/// A context that has nothing in common with that of any other `series` or `value`.
[[nodiscard]] inline context_id derive_context(std::uint64_t series, std::uint64_t value) noexcept {
  return mix(series, value) & ~context_id{1};
}

/// A group, this rank's place in it, and a context that keeps its messages apart from all others.
/// A pending send or receive doesn't need it to stay alive. An intercommunicator has a second
/// group, with no member in common: its messages and collectives go from each group to the other.
class communicator : public ref_counted<communicator> {
public:
  /// With a `remote` group it is an intercommunicator, and both groups give the same `identity`.
  communicator(rank_actor& actor, group_ref members, int rank, communicator_identity identity,
               group_ref remote = nullptr);
  ~communicator();

  [[nodiscard]] rank_actor& actor() const noexcept { return actor_; }
  [[nodiscard]] const group_ref& members() const noexcept { return members_; }
  [[nodiscard]] int rank() const noexcept { return rank_; }
  [[nodiscard]] int size() const noexcept { return members_->size(); }
  [[nodiscard]] const communicator_identity& identity() const noexcept { return identity_; }

  [[nodiscard]] bool is_inter() const noexcept { return is_inter_; }
  /// The group whose ranks messages name: the remote one if there is one, or else `members`.
  [[nodiscard]] const group_ref& addressed() const noexcept { return addressed_; }

  /// Null unless the members were arranged as a grid or a graph. Duplicates share it.
  [[nodiscard]] const std::shared_ptr<const topology>& shape() const noexcept { return shape_; }
  /// Only before anything else uses the communicator.
  void set_shape(std::shared_ptr<const topology> shape) noexcept { shape_ = std::move(shape); }

  /// Addresses a message to the rank `destination` of `addressed`.
  [[nodiscard]] recipient to(int destination, int tag) const noexcept {
    return {{shard_for(tag), {identity_.context, rank_, tag}}, addressed_->peer(destination)};
  }

  /// Selects messages from the rank `source` of `addressed`; both arguments may be wildcards.
  [[nodiscard]] selector from(int source, int tag) const noexcept {
    return {shard_for(tag), {identity_.context, source, tag}};
  }

  [[nodiscard]] collectives::team_state& collective_state() noexcept { return collective_state_; }

  /// `errc::revoked`, `errc::rank_failed` once a member has died, or else `errc::ok`. Any thread
  /// may ask.
  [[nodiscard]] errc trouble() const noexcept { return trouble_.load(std::memory_order_relaxed); }
  void set_trouble(errc trouble) noexcept { trouble_.store(trouble); }

  /// What reports call it.
  void set_name(std::string_view name) { listing_.set_name(name); }

  /// The identity of a new communicator, which all members work out alike without a message. Every
  /// member calls this, in one order. `colour` tells apart the children of one call.
  [[nodiscard]] communicator_identity mint_child(std::uint64_t colour) noexcept;

  /// The same for a child that only some members know of. All that pass one `key` do so in one
  /// order. Threads may call it at once.
  [[nodiscard]] communicator_identity mint_private_child(std::uint64_t key);

  /// How often it has been called with `key`, this call included. Threads may call it at once.
  [[nodiscard]] std::uint64_t count_use(std::uint64_t key);

  /// For the members to agree on, before anything else uses the communicator.
  [[nodiscard]] bool& sharding_vote() noexcept { return identity_.sharded_by_tag; }

private:
  struct use_counts;

  [[nodiscard]] shard* shard_for(int tag) const noexcept {
    if (!identity_.sharded_by_tag) [[likely]]
      return home_;
    return &actor_.shard_at((identity_.home_shard + static_cast<unsigned>(tag)) % shard_count);
  }

  rank_actor& actor_;
  group_ref members_;
  group_ref addressed_;
  int rank_;
  bool is_inter_;
  std::atomic<errc> trouble_ = errc::ok;
  communicator_identity identity_;
  shard* home_ = &actor_.shard_at(identity_.home_shard % shard_count);
  collectives::team_state collective_state_;
  std::uint64_t children_ = 0;
  std::unique_ptr<use_counts> use_counts_;
  std::shared_ptr<const topology> shape_;
  diagnostics::listing listing_{*this};
};

} // namespace missive
