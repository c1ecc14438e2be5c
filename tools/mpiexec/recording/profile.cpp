#include "tools/mpiexec/recording/profile.hpp"

#include "tools/mpiexec/inspection/wording.hpp"
#include "tools/mpiexec/recording/json_text.hpp"

#include <algorithm>

asm(".pushsection .rodata\n"
    "missive_profile_page: .incbin \"" MISSIVE_PROFILE_PAGE "\"\n"
    ".byte 0\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const char missive_profile_page[];

namespace missive {
namespace {

using nlohmann::json;

constexpr int most_rows = 128;
constexpr std::string_view place_of_data = "\"the data\"";

std::uint64_t less(std::uint64_t whole, std::uint64_t part) noexcept {
  return whole - std::min(whole, part);
}

} // namespace

profile_writer::profile_writer(std::string path, const job_layout& layout, std::string command)
    : file_(std::move(path)), layout_(layout), command_(std::move(command)),
      ranks_a_row_(((layout.hosts.size() - 1) / most_rows) + 1),
      rows_(((layout.hosts.size() - 1) / ranks_a_row_) + 1) {}

void profile_writer::add(int rank, const recording::totals& sums) {
  if (sums.lifetime == 0 && sums.by_peer.empty())
    return;
  reporters_.insert(rank);
  const int row = rank / ranks_a_row_;
  const auto add_all = [&](const auto& tallies, std::map<std::string, activity>& table) {
    for (const auto& [name, one] : tallies) {
      table[name].all += one;
      table[name].by_row[row] += one.time;
    }
  };
  add_all(sums.calls, calls_);
  add_all(sums.handlers, handlers_);
  std::uint64_t communicating = 0;
  for (const auto& [name, one] : sums.calls)
    communicating += less(one.time, one.waiting);
  rows_[row].communicating += communicating;
  rows_[row].waiting += sums.waiting;
  rows_[row].computing += less(sums.lifetime, communicating + sums.waiting);
  // Higher numbers are processes of other jobs.
  for (const auto& [peer, sent] : sums.by_peer)
    if (std::cmp_less(peer, layout_.hosts.size()))
      between_rows_[{row, static_cast<int>(peer) / ranks_a_row_}] += sent;
  for (const auto& [bits, sent] : sums.by_size)
    by_size_[bits] += sent;
  for (const auto& [name, sent] : sums.by_transport)
    by_transport_[name] += sent;
}

std::string profile_writer::page_data() const {
  json data{{"command", command_},
            {"ranks", layout_.hosts.size()},
            {"hosts", layout_.hosts.host_count()},
            {"reporters", reporters_.size()},
            {"ranksARow", ranks_a_row_}};
  for (const char* list : {"rows", "activities", "traffic", "sizes", "transports"})
    data[list] = json::array();
  for (int first = 0; const time_split& row : rows_) {
    data["rows"].push_back({{"host", layout_.host_name_of(first)},
                            {"times", {row.computing, row.communicating, row.waiting}}});
    first += ranks_a_row_;
  }
  for (const auto* table : {&calls_, &handlers_})
    for (const auto& [name, one] : *table)
      data["activities"].push_back({{"name", name},
                                    {"isActor", table == &handlers_},
                                    {"count", one.all.count},
                                    {"time", one.all.time},
                                    {"waiting", one.all.waiting},
                                    {"byRow", one.by_row}});
  for (const auto& [ends, sent] : between_rows_)
    data["traffic"].push_back({ends.first, ends.second, sent.messages, sent.bytes});
  for (const auto& [bits, sent] : by_size_)
    data["sizes"].push_back({bits, sent.messages, sent.bytes});
  for (const auto& [name, sent] : by_transport_)
    data["transports"].push_back({name, sent.messages, sent.bytes});

  // Only a "<" could end the script element that holds this.
  std::string text;
  for (const char letter : json_text(data))
    text += letter == '<' ? std::string_view("\\u003c") : std::string_view(&letter, 1);
  return text;
}

std::string profile_writer::summary() const {
  time_split all;
  for (const time_split& row : rows_)
    all = {all.computing + row.computing, all.communicating + row.communicating,
           all.waiting + row.waiting};
  const double whole = static_cast<double>(all.computing + all.communicating + all.waiting);
  const auto share = [&](std::uint64_t time) { return 100 * static_cast<double>(time) / whole; };
  std::string text = format("the profile is in {}", file_.path());
  if (std::cmp_less(reporters_.size(), layout_.hosts.size()))
    text += format("; only {} of {} ranks finalized and are in it", reporters_.size(),
                   layout_.hosts.size());
  if (whole == 0)
    return text;
  text += format("\n  {:.0f}% computing, {:.0f}% communicating, {:.0f}% waiting",
                 share(all.computing), share(all.communicating), share(all.waiting));

  std::vector<std::pair<std::string, recording::tally>> longest;
  for (const auto* table : {&calls_, &handlers_})
    for (const auto& [name, one] : *table)
      longest.emplace_back((table == &handlers_ ? "actor " : "") + printable(name), one.all);
  std::ranges::sort(longest, std::greater(), [](const auto& entry) { return entry.second.time; });
  longest.resize(std::min<std::size_t>(longest.size(), 5));
  for (const auto& [name, one] : longest)
    text += format("\n  {:5.1f}%  {}, {} times", share(one.time), name, one.count);
  for (const auto& [name, sent] : by_transport_)
    text += format("\n  {}: {} messages, {}", name, sent.messages, amount(sent.bytes));
  return text;
}

std::string profile_writer::finish() {
  const std::string_view page = missive_profile_page;
  const std::size_t gap = page.find(place_of_data);
  file_.write(page.substr(0, gap));
  file_.write(page_data());
  file_.write(page.substr(gap + place_of_data.size()));
  file_.close();
  return summary();
}

} // namespace missive
