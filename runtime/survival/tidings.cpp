#include "runtime/survival/tidings.hpp"

#include "base/helper_thread.hpp"
#include "runtime/communicators/communicator.hpp"
#include "runtime/progress/thread_state.hpp"
#include "runtime/startup/job.hpp"
#include "runtime/startup/wire.hpp"
#include "runtime/survival/agreement.hpp"
#include "runtime/survival/consequences.hpp"
#include "runtime/survival/losses.hpp"

#include <algorithm>
#include <mutex>

namespace missive::survival {
namespace {

constinit notice_line* line = nullptr;
constinit std::mutex sending;
constinit std::atomic<std::uint64_t> sent = 0;
constinit std::atomic<std::uint64_t> handled = 0;

void listen(rank_actor& actor) noexcept try {
  is_library_thread = true;
  while (std::optional<notice> news = line->receive()) {
    if (news->what == notice::kind::death)
      bury(actor, static_cast<peer_id>(news->rank));
    else if (news->what == notice::kind::revocation)
      revoke_here(actor, news->key);
    else
      agreement::decide(news->key, std::move(news->contents));
    handled.fetch_add(1);
  }
} catch (const std::exception& failure) {
  die(format("rank {}: {}", actor.options().self, failure.what()));
}

} // namespace

void follow_notices(job& launcher, rank_actor& actor) {
  if (!launcher.info().outlives_ranks)
    return;
  auto [own, theirs] = wire::open_pair(SOCK_SEQPACKET);
  launcher.follow_notices(theirs.get());
  line = new notice_line;
  line->attach(std::move(own));
  is_enabled = true;
  start_helper_thread("missive-notices", [&actor] { listen(actor); }).detach();
}

bool has_arbiter(const communicator& team) noexcept {
  const auto is_of_this_job = [&](const group& members) {
    for (int rank = 0; rank < members.size(); ++rank)
      if (members.peer(rank) >= team.actor().options().job_size)
        return false;
    return true;
  };
  return is_enabled && is_of_this_job(*team.members()) && is_of_this_job(*team.addressed());
}

std::vector<int> everyone_in(const communicator& team) {
  std::vector<int> everyone;
  const auto add = [&](const group& members) {
    for (int rank = 0; rank < members.size(); ++rank)
      everyone.push_back(static_cast<int>(members.peer(rank)));
  };
  add(*team.members());
  if (team.is_inter())
    add(*team.addressed());
  return everyone;
}

void tell_arbiter(const notice& news) {
  const std::scoped_lock lock(sending);
  sent.fetch_add(1);
  line->send(news);
}

channel_tally notice_tally() noexcept {
  return {sent.load(), handled.load()};
}

} // namespace missive::survival
