#include "tools/mpiexec/inspection/host_survey.hpp"

#include "base/error.hpp"
#include "runtime/startup/kernel_files.hpp"
#include "transports/shm/arena.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <set>

namespace missive {
namespace {

using namespace std::chrono_literals;
using diagnostics::activity;
using diagnostics::detail;

constexpr auto glance_interval = 300ms;
/// Each takes one of the few descriptors that mpiexec has to spare.
constexpr std::size_t most_open_answers = 2;

bool is_stopped(pid_t process) {
  const std::string status = read_kernel_file(format("/proc/{}/stat", process));
  const std::size_t name_end = status.rfind(") ");
  return name_end != std::string::npos && std::tolower(status[name_end + 2]) == 't';
}

} // namespace

host_survey::host_survey(const job_layout& layout, int host, int host_memory,
                         std::function<void(const host_news&)> tell)
    : layout_(layout), host_(host), host_memory_(host_memory), tell_(std::move(tell)),
      next_glance_(now() + glance_interval),
      listener_(wire::listen(server_id(layout, host), wire::port::testimony)) {
  for (const int rank : layout.hosts.ranks_on(host))
    members_[rank];
}

void host_survey::record(const rank_event& event) {
  member& rank = members_.at(event.rank);
  if (rank.stage == activity::exited)
    return;
  if (event.what == wire::kind::hello) {
    rank.stage = activity::running;
    rank.process = event.number;
  } else if (event.what == wire::kind::leave) {
    rank.stage = event.number == 0 ? activity::finalized : activity::running;
  } else if (event.what == wire::kind::closed) {
    // The roster has the last word on one that hadn't finalized.
    rank.stage = rank.stage == activity::finalized ? activity::exited : activity::unresponsive;
  }
}

doorbell* host_survey::bell_of(int rank) {
  if (directory_.data() == nullptr) {
    const std::size_t bytes = shm::slots_offset + (members_.size() * sizeof(shm::rank_slot));
    if (struct stat file{}; ::fstat(host_memory_, &file) != 0 || std::cmp_less(file.st_size, bytes))
      return nullptr;
    directory_ = mapping(host_memory_, {0, bytes});
  }
  auto* const slots = reinterpret_cast<shm::rank_slot*>(directory_.data() + shm::slots_offset);
  return &slots[layout_.hosts.index_on_host(rank)].bell;
}

void host_survey::glance() {
  next_glance_ = now() + glance_interval;
  bool is_quiet = true;
  for (auto& [number, rank] : members_) {
    if (rank.stage == activity::exited)
      continue;
    const doorbell* const bell = rank.stage == activity::running ? bell_of(number) : nullptr;
    is_quiet &= bell != nullptr && std::exchange(rank.ticket, bell->ticket()) == bell->ticket() &&
                bell->listened() != 0;
  }
  if (std::exchange(is_quiet_, is_quiet) != is_quiet)
    tell_({host_, is_quiet, 0, {}});
}

void host_survey::start(diagnostics::summons question) {
  question_ = question;
  deadline_ = now() + answer_time;
  for (auto& [number, rank] : members_) {
    rank.owed = 0;
    rank.said = {};
    rank.said.rank = number;
    if (rank.stage != activity::running)
      continue;
    if (is_stopped(rank.process))
      rank.said.state = activity::stopped;
    else
      summon(number, question.wanted);
  }
}

void host_survey::summon(int rank, detail wanted) {
  if (doorbell* const bell = bell_of(rank))
    bell->summon(members_[rank].owed = diagnostics::summons{question_->survey, wanted}.word());
}

void host_survey::watch(event_set& events) {
  events.by(std::min(next_glance_, deadline_));
  if (question_ && std::ranges::none_of(members_, [](auto& rank) { return rank.second.owed; }))
    events.by(now());
  if (question_ && answers_.size() < most_open_answers)
    events.on(listener_.get(), POLLIN, [this] { accept_answers(); });
  for (const answer& open : answers_) {
    events.on(open.socket.get(), POLLIN, [] {});
    events.by(open.deadline);
  }
}

void host_survey::accept_answers() {
  while (answers_.size() < most_open_answers) {
    unique_fd socket(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!socket)
      return;
    if (wire::peer_of(socket.get()).uid != ::geteuid())
      continue;
    // Most have come whole, and need no place.
    if (std::string text; diagnostics::receive_pieces(socket.get(), text))
      take_answer(text);
    else
      answers_.push_back({std::move(socket), std::move(text), now() + answer_time});
  }
}

void host_survey::take_answer(const std::string& text) try {
  std::uint32_t word = 0;
  diagnostics::testimony said;
  decode(text, word, said);
  const auto found = members_.find(said.rank);
  if (found == members_.end() || found->second.owed != word || word == 0)
    return;
  member& rank = found->second;
  rank.owed = 0;
  // A second answer has only the names for the first.
  if (diagnostics::summons::from_word(word).wanted != detail::named)
    rank.said = std::move(said);
  else
    for (diagnostics::wait_note& wait : rank.said.waits)
      for (const diagnostics::wait_note& named : said.waits)
        if (named.caller == wait.caller && named.callee == wait.callee) {
          wait.call = named.call;
          wait.source = named.source;
        }
} catch (const error&) { // NOLINT(bugprone-empty-catch): its rank died halfway.
}

void host_survey::attend() {
  std::erase_if(answers_, [&](answer& open) {
    const bool is_whole = diagnostics::receive_pieces(open.socket.get(), open.text);
    if (is_whole)
      take_answer(open.text);
    return is_whole || now() >= open.deadline;
  });
  const auto owes = [](const auto& entry) {
    return entry.second.owed != 0 && entry.second.stage == activity::running;
  };
  if (question_ && (now() >= deadline_ || std::ranges::none_of(members_, owes)) &&
      !(question_->wanted == detail::full && ask_for_names()))
    finish();
  if (now() >= next_glance_)
    glance();
}

// Reading debug information is slow, so one rank does it for all that wait at the same place.
bool host_survey::ask_for_names() {
  question_->wanted = detail::named;
  deadline_ = now() + naming_time;
  std::set<std::string> places;
  for (auto& [number, rank] : members_) {
    rank.owed = 0;
    const std::size_t known = places.size();
    for (const diagnostics::wait_note& wait : rank.said.waits)
      places.insert(wait.caller + wait.callee);
    if (places.size() != known)
      summon(number, detail::named);
  }
  return !places.empty();
}

void host_survey::finish() {
  host_news news{host_, is_quiet_, question_->survey, {}};
  std::map<std::string, std::pair<std::string, std::string>> names;
  for (auto& [number, rank] : members_) {
    diagnostics::testimony& said = news.ranks.emplace_back(std::move(rank.said));
    said.process = rank.process;
    if (rank.stage != activity::running)
      said.state = rank.stage;
    for (diagnostics::wait_note& wait : said.waits)
      std::tie(wait.call, wait.source) =
          names.try_emplace(wait.caller + wait.callee, wait.call, wait.source).first->second;
  }
  question_.reset();
  deadline_ = never;
  tell_(news);
}

} // namespace missive
