#include "runtime/communicators/creation.hpp"

#include "base/error.hpp"
#include "runtime/collectives/vote.hpp"
#include "runtime/communicators/intercommunicators.hpp"
#include "runtime/communicators/naming.hpp"
#include "runtime/communicators/resource_split.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace missive {
namespace {

/// Null unless this rank is one of `members`.
ref<communicator> make_child(const communicator& parent, const group_ref& members,
                             const communicator_identity& identity,
                             const group_ref& remote = nullptr) {
  const std::optional<int> rank = members->rank_of(parent.members()->peer(parent.rank()));
  return rank ? make_ref<communicator>(parent.actor(), members, *rank, identity, remote) : nullptr;
}

/// A name for `members` that is the same on all of them, which their peer numbers needn't be.
std::uint64_t digest_of(const communicator& parent, const group& members) {
  std::uint64_t digest = 0;
  for (int rank = 0; rank < members.size(); ++rank) {
    const std::optional<int> in_parent = parent.members()->rank_of(members.peer(rank));
    if (!in_parent)
      fail(errc::invalid_argument, "rank {} of the group is not in the communicator", rank);
    digest = mix(digest, *in_parent);
  }
  return digest;
}

struct wish {
  int takes_part;
  int colour;
  int key;
  int rank;
};

/// Those of the ranks that `parent` addresses that want the same colour, in their new order.
group_ref gather_like_minded(communicator& parent, const wish& own) {
  const group& candidates = *parent.addressed();
  std::vector<wish> wishes = collectives::gather_from_all(parent, own);
  std::erase_if(wishes, [&](const wish& other) {
    return own.takes_part == 0 || other.takes_part == 0 || other.colour != own.colour;
  });
  std::ranges::sort(wishes, {}, [](const wish& each) { return std::pair(each.key, each.rank); });
  std::vector<peer_id> peers(wishes.size());
  std::ranges::transform(wishes, peers.begin(),
                         [&](const wish& each) { return candidates.peer(each.rank); });
  return make_ref<group>(std::move(peers));
}

} // namespace

ref<communicator> duplicate(communicator& parent) {
  communicator_identity identity = parent.mint_child(0);
  if (parent.identity().has_streams) {
    identity.has_streams = true;
    identity.home_shard = parent.identity().home_shard;
  }
  auto copy = make_ref<communicator>(parent.actor(), parent.members(), parent.rank(), identity,
                                     parent.is_inter() ? parent.addressed() : nullptr);
  copy->set_shape(parent.shape());
  return copy;
}

ref<communicator> split(communicator& parent, std::optional<int> colour, int key) {
  const wish own{colour ? 1 : 0, colour.value_or(0), key, parent.rank()};
  const communicator_identity identity = parent.mint_child(own.colour);
  const group_ref addressed = gather_like_minded(parent, own);
  if (!parent.is_inter())
    return make_child(parent, addressed, identity);
  const group_ref local = gather_like_minded(*local_side(parent), own);
  return addressed->size() == 0 ? nullptr : make_child(parent, local, identity, addressed);
}

ref<communicator> split_by_shared_memory(communicator& parent, bool join, int key) {
  using kind = resource_wish::kind;
  return split_by_resource(parent, {join ? kind::memory : kind::nothing}, key).team;
}

ref<communicator> create(communicator& parent, const group_ref& members) {
  if (parent.is_inter()) {
    const std::optional<int> rank = members->rank_of(parent.members()->peer(parent.rank()));
    return split(parent, rank ? std::optional(0) : std::nullopt, rank.value_or(0));
  }
  // The count goes up even if the group is refused, as it does on the ranks that gave another.
  communicator_identity identity = parent.mint_child(0);
  identity.context = derive_context(identity.context, digest_of(parent, *members));
  return make_child(parent, members, identity);
}

ref<communicator> create_group(communicator& parent, const group_ref& members, int tag) {
  // Adding the tag gives threads with neighbouring tags different shards.
  const std::uint64_t key = digest_of(parent, *members) + static_cast<std::uint64_t>(tag);
  if (!members->rank_of(parent.members()->peer(parent.rank())))
    return nullptr;
  return make_child(parent, members, parent.mint_private_child(key));
}

ref<communicator> create_from_group(rank_actor& actor, const group_ref& members,
                                    std::string_view label) {
  const std::uint64_t key = mix_text(digest_of_names(*members), label);
  const context_id context = derive_context(key, count_use_in_process(key));
  return make_ref<communicator>(actor, members, members->rank_of(actor.options().self).value(),
                                communicator_identity{context, shard_of(context)});
}

collectives::operation_ptr agree_on_sharding(collectives::form how, communicator& fresh,
                                             bool no_any_tag) {
  if (fresh.is_inter())
    return collectives::launch(how, fresh, collectives::barrier{});
  fresh.sharding_vote() = no_any_tag;
  return collectives::launch(how, fresh, collectives::unanimity(fresh.sharding_vote()));
}

} // namespace missive
