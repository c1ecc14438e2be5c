#include "tools/mpiexec/survival/arbiter.hpp"

#include "base/text.hpp"

namespace missive {

std::vector<notice> arbiter::hear(notice news) {
  std::vector<notice> told;
  if (state_.outcome.fatal || dead_.contains(news.rank))
    return told;
  if (news.what == notice::kind::death)
    note_death(news);
  if (news.what == notice::kind::vote)
    note_vote(std::move(news));
  else
    told.push_back(std::move(news));
  decide(told);
  return told;
}

void arbiter::note_death(const notice& news) {
  dead_.insert(news.rank);
  if (std::ssize(dead_) == job_size_)
    state_.condemn(cause::exit, static_cast<int>(news.key), news.cause + ", and no rank is left");
  else
    log_line(news.cause + ". The job goes on without it");
  for (auto& [key, open] : motions_) {
    open.awaited.erase(news.rank);
    open.votes.erase(news.rank);
  }
}

void arbiter::note_vote(notice news) {
  const auto [found, is_new] = motions_.try_emplace(news.key);
  motion& open = found->second;
  if (is_new) {
    open.members = std::move(news.members);
    for (const int member : open.members)
      if (!dead_.contains(member))
        open.awaited.insert(member);
  }
  open.awaited.erase(news.rank);
  open.votes[news.rank] = std::move(news.contents);
}

void arbiter::decide(std::vector<notice>& told) {
  for (auto next = motions_.begin(); next != motions_.end();) {
    auto& [key, open] = *next;
    if (!open.awaited.empty()) {
      ++next;
      continue;
    }
    told.push_back({notice::kind::decision, 0, key, std::move(open.members)});
    for (const auto& [voter, vote] : open.votes)
      told.back().contents.include(vote);
    next = motions_.erase(next);
  }
}

} // namespace missive
