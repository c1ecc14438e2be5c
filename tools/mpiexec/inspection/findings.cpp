#include "tools/mpiexec/inspection/findings.hpp"

#include "base/text.hpp"
#include "tools/mpiexec/inspection/wording.hpp"

#include <algorithm>
#include <set>

namespace missive {

using namespace diagnostics;

namespace {

constexpr std::size_t most_of_a_kind = 3;
constexpr std::size_t longest_circle = 8;

bool has_finalized(const testimony& rank) {
  return rank.state == activity::finalized || rank.state == activity::exited ||
         std::ranges::any_of(rank.waits, [&](const wait_note& wait) {
           return wait.collective && name_team(rank, *wait.collective) == farewell_name;
         });
}

std::string whereabouts(const testimony& rank) {
  if (rank.waits.empty())
    return name_of(rank.state);
  return "in " + name_call(rank.waits.front());
}

using rank_groups = std::map<std::string, std::vector<int>>;

/// "rank 2 (in MPI_Recv), ranks 3-7 (running)", the smallest groups first.
std::string list_groups(const rank_groups& groups) {
  std::vector<std::pair<std::string, std::vector<int>>> sorted(groups.begin(), groups.end());
  std::ranges::stable_sort(sorted, {}, [](const auto& group) { return group.second.size(); });
  std::string text;
  for (std::size_t index = 0; index < sorted.size(); ++index) {
    if (index == most_of_a_kind)
      return text + " and others";
    text += format("{}{} ({})", index == 0 ? "" : ", ", list_ranks(sorted[index].second),
                   sorted[index].first);
  }
  return text;
}

class detective {
public:
  explicit detective(const std::vector<testimony>& ranks) : ranks_(ranks), next_(ranks.size()) {}

  std::vector<std::string> run() {
    find_near_misses();
    find_broken_collectives();
    find_early_finalizers();
    find_circle();
    return std::move(findings_);
  }

private:
  /// Null for a process of another job.
  [[nodiscard]] const testimony* rank_at(std::optional<int> peer) const {
    return peer && std::cmp_less(*peer, ranks_.size()) ? &ranks_[*peer] : nullptr;
  }

  void add(std::vector<std::string> kind) {
    if (kind.size() > most_of_a_kind + 1) {
      kind[most_of_a_kind] = format("There are {} more like this.", kind.size() - most_of_a_kind);
      kind.resize(most_of_a_kind + 1);
    }
    findings_.insert(findings_.end(), kind.begin(), kind.end());
  }

  static std::string near_miss(const testimony& rank, const message_note& wanted) {
    for (const message_note& held : rank.unexpected.notes) {
      const bool team_differs = held.context != wanted.context;
      const bool source_differs =
          wanted.member && (team_differs ? held.peer != wanted.peer : held.member != wanted.member);
      const bool tag_differs = wanted.tag && held.tag != wanted.tag;
      if (!held.is_collective && team_differs + source_differs + tag_differs == 1)
        return format("Rank {} waits for a message {}, and has one {}: only the {} differs.",
                      rank.rank, address(rank, "from", wanted), address(rank, "from", held),
                      team_differs  ? "communicator"
                      : tag_differs ? "tag"
                                    : "source");
    }
    return {};
  }

  void find_near_misses() {
    // Who holds a message, by its context, sender and tag.
    std::map<std::tuple<std::uint64_t, std::optional<int>, std::optional<int>>, int> holders;
    for (const testimony& rank : ranks_)
      for (const message_note& held : rank.unexpected.notes)
        if (!held.is_collective)
          holders.try_emplace({held.context, held.peer, held.tag}, rank.rank);
    std::vector<std::string> misses;
    for (const testimony& rank : ranks_)
      for (const message_note& wanted : awaited(rank, rank.receives)) {
        std::string miss = near_miss(rank, wanted);
        const auto holder = holders.find({wanted.context, wanted.peer, wanted.tag});
        if (miss.empty() && holder != holders.end() && holder->second != rank.rank)
          miss = format("Rank {} waits for a message {}. One like it went to rank {}, which has "
                        "not received it.",
                        rank.rank, address(rank, "from", wanted), holder->second);
        if (!miss.empty())
          misses.push_back(std::move(miss));
      }
    add(std::move(misses));
  }

  /// `waiting` are the ranks in the earliest of the communicator's collectives that anybody waits
  /// in.
  std::string explain_collective(const team_note& team, const std::vector<int>& waiting,
                                 const std::vector<int>& members) {
    rank_groups inside;
    rank_groups behind;
    rank_groups past;
    for (const int number : members) {
      const testimony& rank = ranks_[number];
      const std::uint32_t started = find_team(rank, team.context)->collectives;
      rank_groups& groups = std::ranges::binary_search(waiting, number) ? inside
                            : started < team.collectives                ? behind
                                                                        : past;
      groups[whereabouts(rank)].push_back(number);
    }
    const std::string call =
        format("collective number {} on {}", team.collectives, printable(team.name));
    if (!behind.empty()) {
      for (const int number : waiting)
        next_[number] = behind.begin()->second.front();
      return format("Not every rank has called {}. Missing: {}. Waiting: {}.", call,
                    list_groups(behind), list_groups(inside));
    }
    if (std::cmp_less(members.size(), team.size))
      return format("Only {} of the {} members are known to have {}; the others have freed it or "
                    "never made it. Waiting in its collective: {}.",
                    members.size(), team.size, printable(team.name), list_groups(inside));
    if (std::ranges::any_of(members,
                            [&](int rank) { return ranks_[rank].state != activity::blocked; }))
      return {};
    if (inside.size() > 1 && past.empty())
      return format("The ranks made different calls as {}: {}.", call, list_groups(inside));
    return format("Every rank has called {}, so they differ in the call, its root or its counts "
                  "(--check says which). Still in it: {}.{}",
                  call, list_groups(inside),
                  past.empty() ? "" : format(" Past it: {}.", list_groups(past)));
  }

  void find_broken_collectives() {
    struct gathering {
      const team_note* team = nullptr;
      std::vector<int> waiting;
      std::vector<int> members;
    };
    std::map<std::uint64_t, gathering> by_context;
    for (const testimony& rank : ranks_)
      for (const team_note* const team : awaited_teams(rank)) {
        gathering& earliest = by_context[team->context];
        if (earliest.team == nullptr || team->collectives < earliest.team->collectives)
          earliest = {team, {}, {}};
        if (team->collectives == earliest.team->collectives)
          earliest.waiting.push_back(rank.rank);
      }
    for (const testimony& rank : ranks_)
      for (const team_note& team : rank.teams)
        if (const auto found = by_context.find(team.context); found != by_context.end())
          found->second.members.push_back(rank.rank);
    std::vector<std::string> broken;
    for (const auto& [context, each] : by_context)
      if (std::string text = explain_collective(*each.team, each.waiting, each.members);
          !text.empty())
        broken.push_back(std::move(text));
    add(std::move(broken));
  }

  void find_early_finalizers() {
    std::set<int> early;
    std::set<int> left_waiting;
    const auto finalized = std::ranges::count_if(ranks_, has_finalized);
    for (const testimony& rank : ranks_) {
      for (const message_list* const list : {&rank.receives, &rank.sends})
        for (const message_note& note : awaited(rank, *list)) {
          const testimony* const other = rank_at(note.peer);
          if (other != nullptr && has_finalized(*other)) {
            early.insert(other->rank);
            left_waiting.insert(rank.rank);
          } else if (other != nullptr && !next_[rank.rank]) {
            next_[rank.rank] = other->rank;
          } else if (!note.member && !note.peer && finalized > 0 &&
                     finalized + 1 == std::ssize(ranks_)) {
            add({format("Rank {} waits for any rank, but all others have finalized.", rank.rank)});
            return;
          }
        }
    }
    if (!early.empty())
      add({format("Finalized early: {}. Still waiting for a message or a receive from there: {}.",
                  list_ranks({early.begin(), early.end()}),
                  list_ranks({left_waiting.begin(), left_waiting.end()}))});
  }

  void find_circle() {
    // The walk that first came to each rank.
    std::vector<int> walk_of(ranks_.size(), -1);
    for (const testimony& first : ranks_) {
      std::optional<int> rank = first.rank;
      for (; rank && walk_of[*rank] < 0; rank = next_[*rank])
        walk_of[*rank] = first.rank;
      if (rank && walk_of[*rank] == first.rank)
        return describe_circle(*rank);
    }
  }

  void describe_circle(int first) {
    std::string text = format("{}", first);
    std::size_t length = 0;
    bool all_send = true;
    int rank = first;
    do {
      all_send = all_send && !awaited(ranks_[rank], ranks_[rank].sends).empty();
      rank = *next_[rank];
      if (++length < longest_circle || rank == first)
        text += format(" -> {}", rank);
      else if (length == longest_circle)
        text += " -> ...";
    } while (rank != first);
    add({length == 1 ? format("Rank {} waits for itself.", first)
                     : format("{} ranks wait for each other in a circle: {}.", length, text)});
    if (all_send)
      add({"A large or synchronous send waits for its receive. Post the receive first, or use "
           "MPI_Sendrecv."});
  }

  const std::vector<testimony>& ranks_;
  /// For each rank, one that it waits for.
  std::vector<std::optional<int>> next_;
  std::vector<std::string> findings_;
};

} // namespace

std::vector<std::string> find_causes(const std::vector<testimony>& ranks) {
  return detective(ranks).run();
}

} // namespace missive
