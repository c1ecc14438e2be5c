#include "base/error.hpp"
#include "runtime/diagnostics/testimony.hpp"
#include "runtime/startup/environment.hpp"
#include "runtime/startup/kernel_files.hpp"
#include "tools/missive/commands.hpp"

#include <nlohmann/json.hpp>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <set>

namespace missive {
namespace {

using namespace diagnostics;
using json = nlohmann::ordered_json;

/// A job whose mpiexec runs on this host.
struct running_job {
  std::uint64_t address;
  pid_t launcher;
  uid_t owner;
};

std::vector<running_job> jobs_here() {
  constexpr std::string_view prefix = "@missive-";
  constexpr std::string_view suffix = "-inspection";
  const std::string sockets = read_kernel_file("/proc/net/unix");
  std::set<std::uint64_t> addresses;
  for (std::string_view line : split(sockets, '\n')) {
    const std::size_t start = line.find(prefix);
    if (start == line.npos || !line.ends_with(suffix))
      continue;
    line.remove_suffix(suffix.size());
    if (const auto address = parse_number<std::uint64_t>(line.substr(start + prefix.size())))
      addresses.insert(*address);
  }
  std::vector<running_job> jobs;
  for (const std::uint64_t address : addresses) {
    const pid_t launcher = launcher_at(address);
    if (struct stat process{}; ::stat(format("/proc/{}", launcher).c_str(), &process) == 0)
      jobs.push_back({address, launcher, process.st_uid});
  }
  return jobs;
}

std::string command_of(pid_t process) {
  std::string words = read_kernel_file(format("/proc/{}/cmdline", process));
  std::ranges::replace_if(words, [](unsigned char byte) { return byte < ' '; }, ' ');
  return words.erase(words.find_last_not_of(' ') + 1);
}

running_job choose_job(std::optional<pid_t> name) {
  std::vector<running_job> jobs = jobs_here();
  std::erase_if(jobs, [&](const running_job& job) {
    return name ? *name != job.launcher : job.owner != ::geteuid();
  });
  if (jobs.empty())
    fail(errc::system,
         "found no job {} on {}. Run this where the job's mpiexec runs; jobs of other launchers "
         "cannot be inspected",
         name ? format("{}", *name) : "of yours", own_host_name());
  if (jobs[0].owner != ::geteuid())
    fail(errc::system, "job {} belongs to user {}, and only its owner may inspect it", *name,
         jobs[0].owner);
  if (jobs.size() == 1)
    return jobs[0];
  std::string list;
  for (const running_job& job : jobs)
    list += format("\n  {:>7}  {}", job.launcher, command_of(job.launcher));
  fail(errc::invalid_argument, "you have {} jobs here. Name one by its number:{}", jobs.size(),
       list);
}

inspection ask(const running_job& job) {
  const unique_fd socket = wire::connect(job.address, wire::port::inspection);
  const bool is_ours = socket && wire::peer_of(socket.get()).uid == ::geteuid();
  const wire::message hello = is_ours ? wire::receive(socket.get()) : wire::message{};
  if (const wire::build theirs = wire::build::from_text(hello.text);
      hello.what == wire::kind::hello && theirs.version != wire::version)
    fail(errc::system, "{}",
         wire::describe_mismatch("this command", wire::build::own(), "mpiexec", theirs));
  std::string answer;
  if (hello.what == wire::kind::hello)
    receive_pieces(socket.get(), answer);
  if (answer.empty())
    fail(errc::system, "job {} ended before it could be inspected", job.launcher);
  inspection whole;
  decode(answer, whole);
  return whole;
}

template <class Value>
json or_null(const std::optional<Value>& value) {
  return value ? json(*value) : json();
}

json team_name(const testimony& rank, std::optional<std::uint64_t> context) {
  const auto team = std::ranges::find(rank.teams, context, &team_note::context);
  return team != rank.teams.end() ? json(team->name) : json();
}

json to_json(const testimony& rank, const message_list& list) {
  json first = json::array();
  for (const message_note& note : list.notes)
    first.push_back({{"peer", or_null(note.peer)},
                     {"member", or_null(note.member)},
                     {"tag", note.is_collective ? json() : or_null(note.tag)},
                     {"communicator", team_name(rank, note.context)},
                     {"collective", note.is_collective},
                     {"bytes", note.bytes},
                     {"awaited", note.is_awaited}});
  return {{"total", list.total}, {"first", first}};
}

json to_json(const testimony& rank, const std::string& host) {
  json waits = json::array();
  for (const wait_note& wait : rank.waits)
    waits.push_back({{"call", wait.call},
                     {"source", wait.source.empty() ? wait.caller : wait.source},
                     {"collective_on", team_name(rank, wait.collective)}});
  json peers = json::array();
  for (const traffic_note& note : rank.traffic)
    peers.push_back({{"peer", note.peer}, {"sent", note.sent}, {"received", note.received}});
  return {{"rank", rank.rank},
          {"host", host},
          {"pid", rank.process},
          {"state", name_of(rank.state)},
          {"might_go_on", rank.doubt.empty() ? json() : json(rank.doubt)},
          {"waits", waits},
          {"posted_receives", to_json(rank, rank.receives)},
          {"unmatched_sends", to_json(rank, rank.sends)},
          {"unexpected_messages", to_json(rank, rank.unexpected)},
          {"traffic", {{"sent", rank.sent}, {"received", rank.received}, {"peers", peers}}}};
}

std::string to_json(const running_job& job, const inspection& whole) {
  json ranks = json::array();
  for (std::size_t index = 0; index < whole.ranks.size(); ++index)
    ranks.push_back(to_json(whole.ranks[index], whole.hosts[index]));
  const json all{{"job", job.launcher}, {"ranks", ranks}, {"findings", whole.findings}};
  // A name that the program chose may be any bytes.
  return all.dump(2, ' ', false, json::error_handler_t::replace);
}

} // namespace

int run_inspect(std::span<char*> arguments) {
  bool as_json = false;
  std::optional<pid_t> name;
  for (const std::string_view word : arguments.subspan(1)) {
    if (word == "--json")
      as_json = true;
    else if (name || !(name = parse_number<pid_t>(word)))
      fail(errc::invalid_argument,
           "inspect takes --json and the process id of a job's mpiexec, not \"{}\"", word);
  }
  const running_job job = choose_job(name);
  const inspection whole = ask(job);
  std::puts((as_json ? to_json(job, whole) : whole.text).c_str());
  return 0;
}

} // namespace missive
