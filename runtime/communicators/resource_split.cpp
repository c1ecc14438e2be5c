#include "runtime/communicators/resource_split.hpp"

#include "runtime/collectives/vote.hpp"
#include "runtime/communicators/creation.hpp"
#include "runtime/communicators/hardware.hpp"
#include "runtime/communicators/intercommunicators.hpp"
#include "runtime/communicators/naming.hpp"
#include "transports/shared_heap.hpp"

#include <algorithm>
#include <set>

namespace missive {
namespace {

using kind = resource_wish::kind;

/// What each rank tells all others.
struct claim {
  /// The same for those that wish the same, on one host or in one set.
  std::uint64_t scope;
  hardware::position parts;
  int wants_any_part;
};

/// The lowest rank that shares memory with this one.
int lowest_neighbour(const communicator& team) {
  const shared_heap* const heap = team.actor().heap();
  for (int rank = 0; heap != nullptr && rank < team.rank(); ++rank)
    if (heap->is_shared_with(team.members()->peer(rank)))
      return rank;
  return team.rank();
}

claim make_claim(const communicator& team, const resource_wish& wish) {
  const std::uint64_t place =
      wish.what == kind::process_set ? digest_of_names(*wish.set) : lowest_neighbour(team);
  const bool needs_hardware = wish.what == kind::part || wish.what == kind::any_part;
  return {mix(mix(place, static_cast<std::uint64_t>(wish.what)), wish.level),
          needs_hardware ? hardware::position_of_thread() : hardware::position{},
          wish.what == kind::any_part ? 1 : 0};
}

/// Of the levels at which no part has all ranks, the one that leaves out the fewest, and then has
/// the fewest parts. Which levels lie within which differs between machines.
std::optional<int> dividing_level(const std::vector<claim>& claims) {
  std::optional<int> best;
  std::pair<std::size_t, std::size_t> least_cost;
  for (int level = 0; level < std::ssize(hardware::level_names); ++level) {
    std::set<std::pair<std::uint64_t, int>> parts;
    std::size_t left_out = claims.size();
    for (const claim& each : claims) {
      if (each.wants_any_part != 0 && each.parts[level] >= 0) {
        parts.emplace(each.scope, each.parts[level]);
        --left_out;
      }
    }
    const bool divides = parts.size() > 1 || (parts.size() == 1 && left_out > 0);
    if (const std::pair cost(left_out, parts.size()); divides && (!best || cost < least_cost)) {
      best = level;
      least_cost = cost;
    }
  }
  return best;
}

} // namespace

resource_share split_by_resource(communicator& parent, const resource_wish& wish, int key) {
  const ref<communicator> all = parent.is_inter() ? merge(parent, false) : &parent;
  const claim own = make_claim(*all, wish);
  const std::vector<claim> claims = collectives::gather_from_all(*all, own);
  const std::optional<int> level =
      wish.what == kind::any_part ? dividing_level(claims) : wish.level;

  std::optional<int> colour;
  if (wish.what != kind::nothing && level && own.parts[*level] >= 0) {
    const auto first = std::ranges::find_if(claims, [&](const claim& other) {
      return other.scope == own.scope && other.parts[*level] == own.parts[*level];
    });
    colour = static_cast<int>(first - claims.begin());
  }
  return {split(parent, colour, key), wish.what == kind::any_part ? level : std::nullopt};
}

} // namespace missive
