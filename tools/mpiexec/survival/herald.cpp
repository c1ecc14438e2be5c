#include "tools/mpiexec/survival/herald.hpp"

#include "base/error.hpp"

#include <fcntl.h>

namespace missive {

herald::herald(const std::vector<int>& ranks, std::function<void(notice)> pass_up)
    : pass_up_(std::move(pass_up)) {
  for (const int rank : ranks)
    listeners_[rank];
}

void herald::connect(int rank, unique_fd socket) {
  if (::fcntl(socket.get(), F_SETFL, O_NONBLOCK) != 0)
    fail_with_errno(format("keep in touch with rank {}", rank));
  if (const auto found = listeners_.find(rank); found != listeners_.end())
    found->second.line.attach(std::move(socket));
}

void herald::announce(const notice& news) {
  const auto tell = [&](listener& rank) {
    rank.line.send(news);
    ++rank.told;
  };
  if (news.what == notice::kind::death) {
    listeners_.erase(news.rank);
    for (auto& [number, rank] : listeners_)
      tell(rank);
  }
  for (const int member : news.members)
    if (const auto found = listeners_.find(member); found != listeners_.end())
      tell(found->second);
}

void herald::watch(event_set& events) {
  for (const auto& [number, rank] : listeners_)
    if (rank.line.socket() >= 0)
      events.on(rank.line.socket(), rank.line.has_unsent() ? POLLIN | POLLOUT : POLLIN,
                [this, which = number] { serve(which); });
}

void herald::serve(int rank) {
  const auto found = listeners_.find(rank);
  if (found == listeners_.end())
    return;
  listener& source = found->second;
  source.line.flush();
  while (std::optional<notice> news = source.line.receive()) {
    ++source.heard;
    if (news->what != notice::kind::vote && news->what != notice::kind::revocation)
      continue;
    news->rank = rank;
    pass_up_(std::move(*news));
  }
  if (source.line.is_closed())
    listeners_.erase(found);
}

// What has been passed up travels as surveys do. So its answer is here before the next survey, and
// changes the fingerprint.
void herald::add_tally(diagnostics::testimony& said) const {
  const auto found = listeners_.find(said.rank);
  if (found == listeners_.end() || said.state != diagnostics::activity::blocked)
    return;
  said.network_sent += found->second.told;
  said.network_received += found->second.heard;
  said.fingerprint += found->second.told + found->second.heard;
}

} // namespace missive
