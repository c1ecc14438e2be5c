#include "runtime/dynamic/strangers.hpp"

#include "base/text.hpp"
#include "runtime/dynamic/home.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace missive {

strangers::stranger strangers::copy_of(peer_id peer) const noexcept {
  const std::scoped_lock lock(mutex_);
  return known_[peer - first_];
}

std::optional<peer_id> strangers::admit(process_name name) {
  if (name.job == job_.info().id)
    return std::nullopt;
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = numbers_.try_emplace(name, first_ + known_.size());
  if (is_new)
    known_.push_back({name});
  return entry->second;
}

peer_id strangers::meet(process_name name, const calling_card& card) {
  const peer_id peer = admit(name).value_or(name.rank);
  const std::scoped_lock lock(mutex_);
  // A card may be overtaken by a later one, which has more addresses.
  if (peer >= first_ && known_[peer - first_].card.elsewhere[0].port == 0)
    known_[peer - first_].card = card;
  return peer;
}

void strangers::add_ties(peer_id peer, int change) noexcept {
  const std::scoped_lock lock(mutex_);
  known_[peer - first_].ties += change;
}

void strangers::note_farewell(peer_id peer) noexcept {
  const std::scoped_lock lock(mutex_);
  known_[peer - first_].has_left = true;
}

bool strangers::has_left(peer_id peer) const noexcept {
  return copy_of(peer).has_left;
}

bool strangers::depends_on(peer_id peer) const {
  return copy_of(peer).is_connected();
}

std::optional<net::foreign_peer> strangers::find_foreign(peer_id peer) const {
  const stranger found = copy_of(peer);
  return net::foreign_peer{found.name, found.card.secret};
}

std::string strangers::look_up(peer_id peer) {
  const calling_card card = copy_of(peer).card;
  net::card usable;
  for (const net::site& place :
       card.machine == own_machine() ? std::span<const net::site>(card.loopback) : card.elsewhere)
    if (place.port != 0)
      usable.sites.push_back(place);
  return usable.encode();
}

std::string strangers::host_name(peer_id peer) const {
  if (peer < first_)
    return job_.info().host_name_of(static_cast<int>(peer));
  const auto name = copy_of(peer).card.host;
  return {name.data(), ::strnlen(name.data(), name.size())};
}

std::string strangers::describe(peer_id peer) const {
  if (peer < first_)
    return directory::describe(peer);
  return format("rank {} of another job on {}", copy_of(peer).name.rank, host_name(peer));
}

void strangers::end_job(std::string_view reason) noexcept {
  job_.abort(EXIT_FAILURE, reason);
}

} // namespace missive
