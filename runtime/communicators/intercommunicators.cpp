#include "runtime/communicators/intercommunicators.hpp"

#include "base/error.hpp"
#include "runtime/collectives/vote.hpp"
#include "runtime/communicators/group_operations.hpp"
#include "runtime/communicators/naming.hpp"
#include "runtime/startup/record.hpp"

#include <algorithm>

namespace missive {
namespace {

std::string swap_messages(rank_actor& actor, const recipient& to, const selector& from,
                          const std::string& text) {
  request sent;
  start_send(sent, to, make_buffer(text.data(), text.size()));
  const probed_message found = probe(actor, from, probe_mode::claim);
  std::string answer(found.bytes, '\0');
  request received;
  start_receive(received, *found.claimed, make_buffer(answer.data(), answer.size()));
  actor.wait(received);
  actor.wait(sent);
  if (const errc outcome = std::max(sent.outcome, received.outcome); outcome != errc::ok)
    fail(outcome, "a message to or from the other group's leader failed");
  return answer;
}

} // namespace

ref<communicator> make_intercommunicator(const communicator& local, const group_ref& remote,
                                         std::uint64_t seed) {
  const context_id context = derive_context(seed, 0);
  return make_ref<communicator>(local.actor(), local.members(), local.rank(),
                                communicator_identity{context, shard_of(context)}, remote);
}

ref<communicator> join_groups(communicator& local, int leader, const leaders_swap& swap) {
  // Communicators with no member in common may have the same context.
  const std::uint64_t own_share =
      mix_name(local.mint_child(0).context, name_of(local.members()->peer(0)));
  const group_ref remote = trade_groups(local, leader, swap);
  std::uint64_t other_share = 0;
  decode(share_result(local, leader, [&] { return swap(encode(own_share)); }), other_share);
  for (int rank = 0; rank < remote->size(); ++rank)
    if (const std::optional<int> here = local.members()->rank_of(remote->peer(rank)))
      fail(errc::invalid_argument,
           "the groups overlap: rank {} of the local one is rank {} of the remote one", *here,
           rank);
  const auto [low, high] = std::minmax(own_share, other_share);
  return make_intercommunicator(local, remote, mix(low, high));
}

std::string swap_text(const communicator& bridge, int partner, int tag, const std::string& text) {
  recipient to = bridge.to(partner, tag);
  selector from = bridge.from(partner, tag);
  to.label.context = from.label.context = derive_context(bridge.identity().context + 1, 0);
  return swap_messages(bridge.actor(), to, from, text);
}

std::string swap_text(rank_actor& actor, peer_id partner, std::string_view label,
                      const std::string& text) {
  const peer_id self = actor.options().self;
  const auto route = [&](peer_id sender) {
    const context_id context = derive_context(mix_name(0, name_of(sender)), mix_text(0, label));
    return selector{&actor.shard_at(0), {context, 0, 0}};
  };
  return swap_messages(actor, {route(self), partner}, route(partner), text);
}

ref<communicator> local_side(communicator& both) {
  const std::uint64_t side = mix_name(0, name_of(both.members()->peer(0)));
  return make_ref<communicator>(both.actor(), both.members(), both.rank(), both.mint_child(side));
}

ref<communicator> merge(communicator& both, bool high) {
  rank_actor& actor = both.actor();
  const communicator_identity identity = both.mint_child(0);
  bool other_is_high = false;
  collectives::allreduce vote = collectives::unanimity(other_is_high);
  vote.input = &high;
  collectives::run(both, vote);

  const group& local = *both.members();
  const group& remote = *both.addressed();
  const bool comes_first =
      high != other_is_high ? other_is_high : name_of(local.peer(0)) < name_of(remote.peer(0));
  return make_ref<communicator>(
      actor, comes_first ? group_union(local, remote) : group_union(remote, local),
      both.rank() + (comes_first ? 0 : remote.size()), identity);
}

} // namespace missive
