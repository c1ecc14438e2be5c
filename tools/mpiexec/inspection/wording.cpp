#include "tools/mpiexec/inspection/wording.hpp"

#include "base/text.hpp"

#include <algorithm>

namespace missive {

using namespace diagnostics;

namespace {

constexpr int most_ranges = 6;

bool waits_for_anything(const testimony& rank) {
  return !std::ranges::all_of(rank.waits, &wait_note::is_specific);
}

} // namespace

std::string list_ranks(const std::vector<int>& ranks) {
  std::string text = ranks.size() == 1 ? "rank " : "ranks ";
  int ranges = 0;
  for (std::size_t first = 0, end = 1; first < ranks.size(); first = end++) {
    if (ranges++ == most_ranges)
      return format("{} and {} more", text, ranks.size() - first);
    while (end < ranks.size() && ranks[end] == ranks[end - 1] + 1)
      ++end;
    text += format("{}{}", first == 0 ? "" : ", ", ranks[first]);
    if (end - first > 1)
      text += format("-{}", ranks[end - 1]);
  }
  return text;
}

std::string amount(std::uint64_t bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
  std::size_t unit = 0;
  for (; bytes >= 10'000 && unit + 1 < units.size(); ++unit)
    bytes = (bytes + 512) / 1024;
  return format("{} {}", bytes, units[unit]);
}

std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, '?');
  return text;
}

const team_note* find_team(const testimony& rank, std::uint64_t context) {
  const auto found = std::ranges::find(rank.teams, context, &team_note::context);
  return found != rank.teams.end() ? &*found : nullptr;
}

std::string name_team(const testimony& rank, std::uint64_t context) {
  const team_note* const team = find_team(rank, context);
  return team != nullptr ? printable(team->name) : "a freed or internal communicator";
}

std::string name_call(const wait_note& wait) {
  return wait.call.empty() ? "a call" : printable(wait.call);
}

std::string address(const testimony& rank, std::string_view direction, const message_note& note) {
  std::string other = note.peer ? format("rank {}", *note.peer) : "any rank";
  if (note.member && !note.peer)
    other = format("member {}", *note.member);
  else if (note.member && note.member != note.peer)
    other += format(" (member {})", *note.member);
  if (note.is_collective)
    return format("{} {} in a collective on {}", direction, other, name_team(rank, note.context));
  return format("{} {} with {} on {}", direction, other,
                note.tag ? format("tag {}", *note.tag) : "any tag", name_team(rank, note.context));
}

std::vector<message_note> awaited(const testimony& rank, const message_list& list) {
  std::vector<message_note> notes = list.notes;
  std::erase_if(notes, [&](const message_note& note) {
    return note.is_collective || !(note.is_awaited || waits_for_anything(rank));
  });
  return notes;
}

std::vector<const team_note*> awaited_teams(const testimony& rank) {
  std::vector<const team_note*> teams;
  for (const team_note& team : rank.teams)
    if (team.name != farewell_name &&
        (std::ranges::count(rank.waits, team.context, &wait_note::collective) != 0 ||
         (team.has_pending && waits_for_anything(rank))))
      teams.push_back(&team);
  return teams;
}

} // namespace missive
