#pragma once

#include "base/ref_counted.hpp"
#include "runtime/communicators/group.hpp"
#include "runtime/mailbox/envelope.hpp"
#include "runtime/messaging.hpp"
#include "runtime/rank_actor.hpp"

#include <utility>

namespace missive {

/// What all members agree on when a communicator is made.
struct communicator_identity {
  /// Even: the next number is the context of its collectives.
  context_id context;
  unsigned home_shard;
  /// Every member promised never to receive with `any_tag`, so tags may spread over the shards.
  bool sharded_by_tag = false;
};

/// A group, this rank's place in it, and a context that keeps its messages apart from all others.
/// A pending send or receive doesn't need it to stay alive.
class communicator : public ref_counted<communicator> {
public:
  communicator(rank_actor& actor, group_ref members, int rank, communicator_identity identity)
      : actor_(actor), members_(std::move(members)), rank_(rank), identity_(identity) {}

  [[nodiscard]] rank_actor& actor() const noexcept { return actor_; }
  [[nodiscard]] const group_ref& members() const noexcept { return members_; }
  [[nodiscard]] int rank() const noexcept { return rank_; }
  [[nodiscard]] int size() const noexcept { return members_->size(); }
  [[nodiscard]] const communicator_identity& identity() const noexcept { return identity_; }

  /// Addresses a message to the member `destination`.
  [[nodiscard]] recipient to(int destination, int tag) const noexcept {
    return {{shard_for(tag), {identity_.context, rank_, tag}}, members_->peer(destination)};
  }

  /// Selects messages from the member `source`; both arguments may be wildcards.
  [[nodiscard]] selector from(int source, int tag) const noexcept {
    return {shard_for(tag), {identity_.context, source, tag}};
  }

private:
  [[nodiscard]] shard* shard_for(int tag) const noexcept {
    const unsigned spread = identity_.sharded_by_tag ? static_cast<unsigned>(tag) : 0;
    return &actor_.shard_at((identity_.home_shard + spread) % shard_count);
  }

  rank_actor& actor_;
  group_ref members_;
  int rank_;
  communicator_identity identity_;
};

} // namespace missive
