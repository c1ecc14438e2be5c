#include "transports/router/networks.hpp"

#include "base/error.hpp"
#include "transports/tcp/tcp_network.hpp"
#include "transports/verbs/verbs_network.hpp"

#include <algorithm>

namespace missive {
namespace {

struct network_kind {
  std::string_view name;
  net::network_maker make;
};

/// The best first. The last reaches every peer.
constexpr std::array<network_kind, net::most_networks> kinds{{
    {"verbs", verbs::open_network},
    {"tcp", tcp::open_network},
}};

} // namespace

std::string_view networks::name_of(unsigned number) noexcept {
  return kinds[number].name;
}

void networks::check_names(std::string_view list) {
  for (const std::string_view name : split_list(list))
    if (name != "shm" && std::ranges::find(kinds, name, &network_kind::name) == kinds.end())
      fail(errc::invalid_argument,
           "MISSIVE_TRANSPORTS is \"{}\", but must be a list of shm, tcp and verbs, with commas",
           list);
}

networks::networks(const net::credentials& own, net::directory& job, doorbell& bell,
                   const settings& tuning, bool spans_hosts)
    : self_(own.self), job_size_(own.job_size), tuning_(tuning), job_(job), bell_(bell),
      board_(own, job, bell, spans_hosts ? std::string_view(tuning.interfaces) : net::loopback_only,
             std::chrono::seconds(tuning.network_timeout)) {
  net::card card{board_.sites()};
  for (unsigned number = 0; number < kinds.size(); ++number) {
    if (tuning.allows_transport(kinds[number].name))
      make(number);
    if (made_[number])
      card.networks[number] = made_[number]->address();
  }
  if (count() == 0)
    fail(errc::invalid_argument,
         "MISSIVE_TRANSPORTS is \"{}\", but this job has several hosts: add tcp or verbs",
         tuning.transports);
  card.has_notice = !notice_.empty();
  job.publish(card.encode());
  // Ranks in the same plight are usually in a row, and the first speaks for them.
  if (card.has_notice && (self_ == 0 || !net::card::decode(job.look_up(self_ - 1)).has_notice))
    log_line(format("{}: {}", job.describe(self_), notice_));
}

void networks::make(unsigned number) {
  try {
    made_[number] = kinds[number].make(homes_[number].emplace(*this, number));
  } catch (const error& failure) {
    if (!tuning_.transports.empty())
      fail(failure.code(), "MISSIVE_TRANSPORTS asks for {}, which {} cannot use: {}",
           kinds[number].name, job_.describe(self_), failure.what());
  }
}

std::ptrdiff_t networks::count() const noexcept {
  return std::ranges::count_if(made_, [](const auto& way) { return way != nullptr; });
}

unsigned networks::choose(peer_id peer) const {
  // With nothing to choose from, the caller needn't wait for the launcher.
  if (count() == 1 && made_.back())
    return made_.size() - 1;
  const net::card card = net::card::decode(job_.look_up(peer));
  for (unsigned number = 0; number < made_.size(); ++number)
    // A rank that died before it had published has no sites, and any network will do.
    if (made_[number] && (card.sites.empty() || (card.networks[number] &&
                                                 made_[number]->reaches(*card.networks[number]))))
      return number;
  fail(errc::peer_failed, "{} and {} have no network in common: add tcp to MISSIVE_TRANSPORTS",
       job_.describe(self_), job_.describe(peer));
}

} // namespace missive
