#include "runtime/communicators/creation.hpp"

#include "base/error.hpp"
#include "runtime/collectives/vote.hpp"
#include "transports/shared_heap.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace missive {
namespace {

/// Null unless this rank is one of `members`.
ref<communicator> make_child(const communicator& parent, const group_ref& members,
                             const communicator_identity& identity) {
  const std::optional<int> rank = members->rank_of(parent.members()->peer(parent.rank()));
  return rank ? make_ref<communicator>(parent.actor(), members, *rank, identity) : nullptr;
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

} // namespace

ref<communicator> duplicate(communicator& parent) {
  communicator_identity identity = parent.mint_child(0);
  if (parent.identity().has_streams) {
    identity.has_streams = true;
    identity.home_shard = parent.identity().home_shard;
  }
  return make_ref<communicator>(parent.actor(), parent.members(), parent.rank(), identity);
}

ref<communicator> split(communicator& parent, std::optional<int> colour, int key) {
  struct wish {
    int takes_part;
    int colour;
    int key;
    int rank;
  };
  std::vector<wish> wishes(parent.size());
  const wish own = wishes[parent.rank()] = {colour ? 1 : 0, colour.value_or(0), key, parent.rank()};
  const communicator_identity identity = parent.mint_child(own.colour);
  const auto all =
      collectives::blocks::regular(wishes.data(), sizeof(wish), collectives::byte_type());
  collectives::run(parent, collectives::allgather{{}, all});
  if (!colour)
    return nullptr;

  std::erase_if(wishes,
                [&](const wish& other) { return other.takes_part == 0 || other.colour != colour; });
  std::ranges::sort(wishes, {}, [](const wish& each) { return std::pair(each.key, each.rank); });
  std::vector<peer_id> peers(wishes.size());
  std::ranges::transform(wishes, peers.begin(),
                         [&](const wish& each) { return parent.members()->peer(each.rank); });
  return make_child(parent, make_ref<group>(std::move(peers)), identity);
}

ref<communicator> split_by_shared_memory(communicator& parent, bool join, int key) {
  const shared_heap* const heap = parent.actor().heap();
  int lowest_neighbour = heap != nullptr ? 0 : parent.rank();
  while (lowest_neighbour != parent.rank() &&
         !heap->is_shared_with(parent.members()->peer(lowest_neighbour)))
    ++lowest_neighbour;
  return split(parent, join ? std::optional(lowest_neighbour) : std::nullopt, key);
}

ref<communicator> create(communicator& parent, const group_ref& members) {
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

collectives::operation_ptr agree_on_sharding(collectives::form how, communicator& fresh,
                                             bool no_any_tag) {
  fresh.sharding_vote() = no_any_tag;
  return collectives::launch(how, fresh, collectives::unanimity(fresh.sharding_vote()));
}

} // namespace missive
