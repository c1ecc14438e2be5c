#include "tools/mpiexec/inspection/report.hpp"

#include "base/text.hpp"
#include "tools/mpiexec/inspection/findings.hpp"
#include "tools/mpiexec/inspection/wording.hpp"

#include <algorithm>

namespace missive {

using namespace diagnostics;

namespace {

constexpr std::size_t most_groups = 8;
constexpr std::size_t most_examples = 3;
constexpr std::size_t most_messages = 3;

const std::string& host_of(const testimony& rank, const job_layout& layout) {
  return layout.host_name_of(rank.rank);
}

/// What ranks are grouped by.
std::string place_of(const testimony& rank) {
  std::vector<std::string> calls;
  for (const wait_note& wait : rank.waits)
    calls.push_back(format("in {} at {}", name_call(wait),
                           printable(wait.source.empty() ? wait.caller : wait.source)));
  std::ranges::sort(calls);
  calls.erase(std::ranges::unique(calls).begin(), calls.end());
  std::string text;
  for (const std::string& call : calls)
    text += (text.empty() ? "" : ", and ") + call;
  return text.empty() ? name_of(rank.state) : text;
}

void add_messages(std::vector<std::string>& lines, const testimony& rank,
                  const std::vector<message_note>& notes, std::size_t total, std::string_view what,
                  std::string_view direction) {
  const std::size_t shown = std::min(notes.size(), most_messages);
  for (const message_note& note : std::span(notes).first(shown))
    lines.push_back(format("{} {} {}", what, amount(note.bytes), address(rank, direction, note)));
  if (total > shown && shown > 0)
    lines.back() += format(", and {} more", total - shown);
}

std::vector<std::string> wishes_of(const testimony& rank) {
  std::vector<std::string> lines;
  const std::vector<message_note> receives = awaited(rank, rank.receives);
  for (const message_note& note : receives) {
    if (lines.size() == most_messages) {
      lines.back() += ", and for more";
      break;
    }
    lines.push_back("waits for a message " + address(rank, "from", note));
  }
  const std::vector<message_note> sends = awaited(rank, rank.sends);
  add_messages(lines, rank, sends, sends.size(), "waits to send", "to");
  for (const team_note* const team : awaited_teams(rank))
    if (lines.size() < 2 * most_messages)
      lines.push_back(
          format("waits in collective number {} on {}", team->collectives, printable(team->name)));
  return lines;
}

std::string describe_group(const std::string& place, const std::vector<int>& members,
                           const std::vector<testimony>& ranks, const job_layout& layout) {
  std::string text = format("\n  {}", list_ranks(members));
  if (members.size() == 1 && layout.host_names.size() > 1)
    text += format(" on {}", host_of(ranks[members[0]], layout));
  text += format(": {}", place);

  // Ranks with the same wishes share their lines.
  std::map<std::vector<std::string>, std::vector<int>> by_wishes;
  for (const int rank : members)
    if (std::vector<std::string> wishes = wishes_of(ranks[rank]); !wishes.empty())
      by_wishes[std::move(wishes)].push_back(rank);
  std::map<std::vector<int>, std::vector<std::string>> in_order;
  for (const auto& [wishes, alike] : by_wishes)
    in_order[alike] = wishes;
  for (std::size_t shown = 0; const auto& [alike, wishes] : in_order) {
    if (shown++ == most_examples && in_order.size() > shown)
      return text + format("\n    and {} more like these", in_order.size() - most_examples);
    for (const std::string& wish : wishes)
      text += format("\n    {}{} {}", alike.size() > 1 ? "each of " : "", list_ranks(alike), wish);
  }
  return text;
}

std::string pending_messages(const testimony& rank) {
  std::vector<std::string> lines;
  add_messages(lines, rank, rank.receives.notes, rank.receives.total, "has posted a receive for",
               "from");
  add_messages(lines, rank, rank.sends.notes, rank.sends.total, "has an unmatched send of", "to");
  add_messages(lines, rank, rank.unexpected.notes, rank.unexpected.total, "holds an unexpected",
               "from");
  std::string text;
  for (const std::string& line : lines)
    text += format("\n  rank {} {}", rank.rank, line);
  return text;
}

} // namespace

std::string describe_job(const std::vector<testimony>& ranks, const job_layout& layout) {
  std::map<std::string, std::vector<int>> by_place;
  for (const testimony& rank : ranks)
    by_place[place_of(rank)].push_back(rank.rank);
  std::vector<std::pair<std::string, std::vector<int>>> groups(by_place.begin(), by_place.end());
  // The odd ones out are the likeliest culprits, so they are the last to be left out.
  std::ranges::sort(groups, {}, [](const auto& group) {
    return std::pair(group.second.size(), group.second[0]);
  });
  std::vector<int> others;
  for (; groups.size() > most_groups; groups.pop_back())
    others.insert(others.end(), groups.back().second.begin(), groups.back().second.end());
  std::ranges::sort(groups, {}, [](const auto& group) { return group.second[0]; });

  std::string text;
  for (const auto& [place, members] : groups)
    text += describe_group(place, members, ranks, layout);
  std::ranges::sort(others);
  if (!others.empty())
    text += format("\n  {}: elsewhere", list_ranks(others));
  for (const std::string& finding : find_causes(ranks))
    text += format("\n  * {}", finding);
  return text;
}

std::string tabulate_job(const std::vector<testimony>& ranks, const job_layout& layout) {
  std::size_t host_width = 4;
  for (const std::string& name : layout.host_names)
    host_width = std::max(host_width, name.size());
  const auto row = [&](const auto& rank, const auto& host, const auto&... rest) {
    std::string line = format("{:>5}  {:<{}}  ", rank, host, host_width) +
                       format("{:>7}  {:<12} {:>6} {:>10} {:>9} {:>9}  {}", rest...);
    return line.erase(line.find_last_not_of(' ') + 1);
  };
  std::string table =
      row("RANK", "HOST", "PID", "STATE", "POSTED", "UNEXPECTED", "SENT", "RECEIVED", "CALL");
  std::string pending;
  for (const testimony& rank : ranks) {
    table += "\n" + row(rank.rank, host_of(rank, layout), rank.process, name_of(rank.state),
                        rank.receives.total, rank.unexpected.total, amount(rank.sent),
                        amount(rank.received), rank.waits.empty() ? "" : name_call(rank.waits[0]));
    pending += pending_messages(rank);
  }
  return format("{}{}{}\n\nSummary:{}", table, pending.empty() ? "" : "\n\nMessages:", pending,
                describe_job(ranks, layout));
}

} // namespace missive
