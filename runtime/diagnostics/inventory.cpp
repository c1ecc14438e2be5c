#include "runtime/diagnostics/inventory.hpp"

#include "runtime/communicators/communicator.hpp"
#include "runtime/diagnostics/witness.hpp"
#include "runtime/progress/shard.hpp"
#include "runtime/progress/sleepers.hpp"

#include <set>

namespace missive::diagnostics {
namespace {

/// Of the communicators that none of a rank's notes mentions, only the newest are described,
/// and as many more that have a name.
constexpr std::size_t most_idle_teams = 64;
constexpr std::size_t most_peers = 32;

constexpr context_id collective_bit = 1;

std::optional<int> unless_wildcard(int number) noexcept {
  return number >= 0 ? std::optional(number) : std::nullopt;
}

message_note note_of(const envelope& label, std::size_t bytes) noexcept {
  return {.context = label.context & ~collective_bit,
          .is_collective = (label.context & collective_bit) != 0,
          .peer = {},
          .member = unless_wildcard(label.source),
          .tag = unless_wildcard(label.tag),
          .bytes = bytes};
}

void add(message_list& list, const message_note& note) {
  if (note.context == farewell_context())
    return;
  ++list.total;
  if (note.is_awaited)
    list.notes.insert(list.notes.begin(), note);
  else
    list.notes.push_back(note);
  if (list.notes.size() > message_list::longest)
    list.notes.pop_back();
}

std::string name_or_number(std::string_view name, context_id context) {
  // The context is the same on all members.
  return name.empty() ? format("unnamed communicator {:04x}", context >> 48) : std::string(name);
}

class inventory {
public:
  inventory(rank_actor& actor, testimony& said) noexcept : actor_(actor), said_(said) {}

  std::vector<pid_t> take() {
    std::vector<pid_t> waiters;
    actor_.sleeping().for_each([&](pid_t thread, bool /*is_asleep*/, const condition& goal) {
      waiters.push_back(thread);
      note_wait(goal.subject());
    });
    for (unsigned index = 0; index < shard_count; ++index) {
      shard& home = actor_.shard_at(index);
      home.owner().run([&] { note_shard(home); });
    }
    note_teams();
    note_traffic();
    return waiters;
  }

private:
  void note_wait(const wait_subject& subject) {
    wait_note& note = said_.waits.emplace_back();
    note.is_specific = subject.team != nullptr || subject.probed != nullptr;
    if (subject.team != nullptr)
      note.collective = subject.team->identity().context;
    if (subject.promise != nullptr)
      awaited_[subject.promise] = said_.waits.size() - 1;
    if (subject.probed != nullptr) {
      message_note probe = note_of(*subject.probed, 0);
      probe.is_awaited = true;
      add(said_.receives, probe);
    }
  }

  message_note note_request(const request& pending) {
    message_note note = note_of(pending.label, pending.data.bytes);
    if (const auto waiter = awaited_.find(&pending); waiter != awaited_.end())
      note.is_awaited = said_.waits[waiter->second].is_specific = true;
    return note;
  }

  void note_shard(shard& home) {
    home.inbound().for_each_receive(
        [&](const request& posted) { add(said_.receives, note_request(posted)); });
    home.inbound().for_each_arrival([&](const arrival& held) {
      message_note note = note_of(held.label, held.terms.bytes);
      note.peer = static_cast<int>(held.from->peer());
      add(said_.unexpected, note);
    });
    home.for_each_link([&](const link& line) {
      const auto peer = static_cast<int>(line.peer());
      line.out().for_each_unanswered([&](const request& send) {
        message_note note = note_request(send);
        note.peer = peer;
        note.member.reset();
        add(said_.sends, note);
      });
      traffic_[peer].sent += line.out().bytes_sent();
      traffic_[peer].received += line.bytes_received();
    });
    home.suspended().for_each([&](const continuation& work) {
      if (const communicator* const team = work.subject().team)
        with_pending_collectives_.insert(team->identity().context);
    });
  }

  /// Also translates between the two ways of numbering a peer. Returns whether any note is of it.
  bool is_mentioned(const communicator& team) {
    const context_id context = team.identity().context;
    bool found = std::ranges::count(said_.waits, context, &wait_note::collective) != 0;
    for (message_list* const list : {&said_.receives, &said_.sends, &said_.unexpected})
      for (message_note& note : list->notes) {
        if (note.context != context)
          continue;
        found = true;
        // In a collective, an intercommunicator's remote ranks are numbered after its own.
        const bool is_local = note.is_collective && note.member.value_or(0) < team.size();
        if (note.is_collective && !is_local)
          *note.member -= team.size();
        const group& others = is_local ? *team.members() : *team.addressed();
        if (note.peer && !note.member)
          note.member = others.rank_of(static_cast<peer_id>(*note.peer));
        else if (!note.peer && note.member && *note.member < others.size())
          note.peer = static_cast<int>(others.peer(*note.member));
        if (note.peer && !note.member)
          note.member = team.addressed()->rank_of(static_cast<peer_id>(*note.peer));
      }
    return found;
  }

  void note_teams() {
    listing::for_each([&](communicator& team, std::string_view name) {
      if (&team.actor() != &actor_)
        return;
      const context_id context = team.identity().context;
      const bool has_pending = with_pending_collectives_.contains(context);
      if (!is_mentioned(team) && !has_pending && said_.teams.size() >= most_idle_teams &&
          (name.empty() || said_.teams.size() >= 2 * most_idle_teams))
        return;
      collectives::team_state& state = team.collective_state();
      const std::uint32_t calls =
          std::atomic_ref(state.blocking.calls).load(std::memory_order_relaxed) +
          std::atomic_ref(state.nonblocking.calls).load(std::memory_order_relaxed);
      const int size = team.size() + (team.is_inter() ? team.addressed()->size() : 0);
      said_.teams.push_back({context, name_or_number(name, context), size, calls, has_pending});
    });
  }

  void note_traffic() {
    for (const auto& [peer, note] : traffic_) {
      said_.sent += note.sent;
      said_.received += note.received;
      said_.traffic.push_back({peer, note.sent, note.received});
    }
    std::ranges::stable_sort(said_.traffic, std::greater{},
                             [](const traffic_note& note) { return note.sent + note.received; });
    said_.traffic.resize(std::min(said_.traffic.size(), most_peers));
  }

  rank_actor& actor_;
  testimony& said_;
  /// The index of each one's wait. The requests may be gone, so they are only compared.
  std::map<const request*, std::size_t> awaited_;
  std::set<context_id> with_pending_collectives_;
  std::map<int, traffic_note> traffic_;
};

} // namespace

std::vector<pid_t> take_inventory(rank_actor& actor, testimony& said) {
  return inventory(actor, said).take();
}

std::string describe_transfer(rank_actor& actor, const request& transfer, bool is_receive) {
  std::string text = "a send";
  envelope label{};
  shard& home = actor.shard_at(transfer.shard);
  home.owner().run([&] {
    label = transfer.label;
    home.for_each_link([&](const link& line) {
      if (!is_receive && &line.out() == transfer.route)
        text += format(" to rank {}", line.peer());
    });
  });
  if (is_receive)
    text = label.source < 0 ? "a receive" : format("a receive from member {}", label.source);
  return format("{} with {} on {}", text, label.tag < 0 ? "any tag" : format("tag {}", label.tag),
                name_of_context(label.context));
}

std::string name_of_context(context_id context) {
  context &= ~collective_bit;
  std::string found;
  listing::for_each([&](const communicator& team, std::string_view name) {
    if (team.identity().context == context)
      found = name;
  });
  return name_or_number(found, context);
}

} // namespace missive::diagnostics
