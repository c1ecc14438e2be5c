#pragma once

#include "runtime/collectives/neighbourhood.hpp"
#include "runtime/communicators/communicator.hpp"
#include "runtime/communicators/grid.hpp"

#include <variant>

namespace missive {

/// A graph that every member knows whole.
struct graph {
  [[nodiscard]] int size() const noexcept { return static_cast<int>(ends.size()); }
  [[nodiscard]] std::span<const int> neighbours_of(int rank) const noexcept {
    const int first = rank == 0 ? 0 : ends[rank - 1];
    return std::span(edges).subspan(first, ends[rank] - first);
  }

  /// Where each rank's part of `edges` ends.
  std::vector<int> ends;
  std::vector<int> edges;
};

/// What a member of a distributed graph knows besides its neighbours.
struct edge_weights {
  bool are_given = false;
  std::vector<int> incoming;
  std::vector<int> outgoing;
};

/// How a communicator's members are arranged, as one of them sees it.
class topology {
public:
  std::variant<grid, graph, edge_weights> form;
  collectives::neighbourhood neighbours;
};

struct weighted_edge {
  int source;
  int destination;
  int weight;
};

/// The rank in `parent` of each point of `points`, of which it has enough. If all its ranks take
/// part and are spread evenly over hosts, each host gets a box; otherwise they stay in order.
[[nodiscard]] std::vector<int> place_on_grid(const communicator& parent, const grid& points);

// Every member of `parent` makes these calls, in one order with its other collective calls. A rank
// that is left over gets null. Only the last sends anything.

[[nodiscard]] ref<communicator> make_grid(communicator& parent, grid points, bool may_reorder);
/// `parent` is a grid, and `kept` is as in `grid::slice`.
[[nodiscard]] ref<communicator> make_slice(communicator& parent, std::span<const int> kept);
[[nodiscard]] ref<communicator> make_graph(communicator& parent, graph whole);
/// Each rank names its own neighbours.
[[nodiscard]] ref<communicator> make_distributed_graph(communicator& parent,
                                                       std::vector<int> sources,
                                                       std::vector<int> destinations,
                                                       edge_weights weights);
/// Any rank may name any edge.
[[nodiscard]] ref<communicator> make_distributed_graph(communicator& parent,
                                                       std::span<const weighted_edge> edges,
                                                       bool has_weights);

} // namespace missive
