#include "runtime/dynamic/introductions.hpp"

#include "base/error.hpp"
#include "runtime/collectives/vote.hpp"
#include "runtime/startup/record.hpp"

namespace missive {

process_name name_of(peer_id peer) {
  return {0, peer};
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
  std::vector<peer_id> peers;
  decode(share_result(local, leader,
                      [&] {
                        std::vector<peer_id> own(local.size());
                        for (int rank = 0; rank < local.size(); ++rank)
                          own[rank] = local.members()->peer(rank);
                        return swap(encode(own));
                      }),
         peers);
  return make_ref<group>(std::move(peers));
}

} // namespace missive
