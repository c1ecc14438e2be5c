#include "runtime/dynamic/introductions.hpp"

#include "base/error.hpp"
#include "runtime/collectives/vote.hpp"
#include "runtime/dynamic/embassy.hpp"
#include "runtime/dynamic/home.hpp"
#include "runtime/startup/record.hpp"

#include <algorithm>
#include <cstring>

namespace missive {

void fields(auto& archive, process_name& name) {
  archive(name.job, name.rank);
}

namespace {

/// A card for each member of the other group, and whether all of both groups are on one machine.
struct traded_cards {
  std::vector<calling_card> theirs;
  bool are_neighbours = false;
};

traded_cards trade_cards(communicator& local, int leader, const leaders_swap& swap,
                         std::size_t their_count, bool for_other_hosts) {
  static_assert(std::has_unique_object_representations_v<calling_card>);
  const bool leads = local.rank() == leader;
  const datatype& bytes = collectives::byte_type();
  // A member that can't listen must not leave the others waiting, so it sends an empty card.
  calling_card own{};
  try {
    own = embassy::open().card(for_other_hosts);
  } catch (const error& failure) {
    log_line(failure.what());
  }
  std::string ours(leads ? local.size() * sizeof own : 0, '\0');
  collectives::run(local, collectives::gather{
                              {{&own, sizeof own, &bytes},
                               leads ? collectives::blocks::regular(ours.data(), sizeof own, bytes)
                                     : collectives::blocks{},
                               leader}});
  const std::string text = share_result(local, leader, [&] {
    const std::string theirs = swap(ours);
    record_reader::require(theirs.size() == their_count * sizeof own);
    std::vector<calling_card> all((ours.size() + theirs.size()) / sizeof own);
    std::memcpy(static_cast<void*>(all.data()), (ours + theirs).data(), all.size() * sizeof own);
    if (std::ranges::any_of(all, [](const calling_card& card) { return card.machine == 0; }))
      throw error(errc::system, "a process cannot open a socket for those of other jobs");
    return theirs + static_cast<char>(std::ranges::all_of(all, [&](const calling_card& card) {
             return card.machine == own.machine;
           }));
  });
  traded_cards result{std::vector<calling_card>(their_count), text.back() != 0};
  std::memcpy(static_cast<void*>(result.theirs.data()), text.data(), text.size() - 1);
  return result;
}

} // namespace

process_name name_of(peer_id peer) {
  if (embassy* const abroad = embassy::find(); abroad && peer >= own_home.actor->options().job_size)
    return abroad->known().name_of(peer);
  return {own_home.launcher != nullptr ? own_home.launcher->info().id : 0, peer};
}

std::string share_result(communicator& team, int leader, const std::function<std::string()>& work) {
  struct {
    std::uint64_t size;
    std::uint64_t outcome;
  } heading{};
  std::string text;
  if (team.rank() == leader) {
    try {
      text = work();
    } catch (const error& failure) {
      text = failure.what();
      heading.outcome = static_cast<std::uint64_t>(failure.code());
    }
    heading.size = text.size();
  }
  const datatype* const bytes = &collectives::byte_type();
  collectives::run(team, collectives::broadcast{{&heading, sizeof heading, bytes}, leader});
  text.resize(heading.size);
  collectives::run(team, collectives::broadcast{{text.data(), text.size(), bytes}, leader});
  if (heading.outcome != 0)
    throw error(static_cast<errc>(heading.outcome), text);
  return text;
}

group_ref trade_groups(communicator& local, int leader, const leaders_swap& swap) {
  std::vector<process_name> theirs;
  bool is_one_job = false;
  const auto swap_names = [&] {
    std::vector<process_name> names(local.size());
    for (int rank = 0; rank < local.size(); ++rank)
      names[rank] = name_of(local.members()->peer(rank));
    std::vector<process_name> others;
    decode(swap(encode(names)), others);
    const auto is_alike = [&](process_name name) { return name.job == names[0].job; };
    return encode(others,
                  std::ranges::all_of(names, is_alike) && std::ranges::all_of(others, is_alike));
  };
  decode(share_result(local, leader, swap_names), theirs, is_one_job);

  std::vector<peer_id> peers(theirs.size());
  if (is_one_job) {
    std::ranges::transform(theirs, peers.begin(), &process_name::rank);
  } else {
    traded_cards cards = trade_cards(local, leader, swap, theirs.size(), false);
    if (!cards.are_neighbours)
      cards = trade_cards(local, leader, swap, theirs.size(), true);
    for (std::size_t rank = 0; rank < peers.size(); ++rank)
      peers[rank] = embassy::open().known().meet(theirs[rank], cards.theirs[rank]);
  }
  return make_ref<group>(std::move(peers));
}

} // namespace missive
