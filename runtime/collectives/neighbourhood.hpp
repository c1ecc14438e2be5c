#pragma once

#include "runtime/collectives/operands.hpp"

#include <span>
#include <vector>

namespace missive::collectives {

/// Stands in a list of neighbours where a grid ends. Its block is neither read nor written.
inline constexpr int no_neighbour = -1;

/// The ranks that one rank receives from and sends to, and the messages that this takes. A rank
/// may appear several times, itself too.
class neighbourhood {
public:
  /// How the edges between the same two ranks meet.
  enum class pairing : bool {
    in_order,
    /// Neighbours come in twos, and what is sent to the one arrives from the other's side.
    crosswise,
  };

  struct message {
    int rank;
    int block;
    /// How many from this one on are for the same rank.
    int parallel = 1;
  };
  struct loop {
    int from_block;
    int to_block;
  };

  neighbourhood(int self, std::vector<int> sources, std::vector<int> destinations, pairing edges);

  [[nodiscard]] std::span<const int> sources() const noexcept { return sources_; }
  [[nodiscard]] std::span<const int> destinations() const noexcept { return destinations_; }
  [[nodiscard]] int in_degree() const noexcept { return static_cast<int>(sources_.size()); }
  [[nodiscard]] int out_degree() const noexcept { return static_cast<int>(destinations_.size()); }

  /// Each rank's messages follow each other, in the order that they match in.
  [[nodiscard]] std::span<const message> sends() const noexcept { return sends_; }
  [[nodiscard]] std::span<const message> receives() const noexcept { return receives_; }
  [[nodiscard]] std::span<const loop> loops() const noexcept { return loops_; }
  /// False if the rank is not its own source as often as its own destination.
  [[nodiscard]] bool has_whole_loops() const noexcept { return has_whole_loops_; }

private:
  std::vector<int> sources_;
  std::vector<int> destinations_;
  std::vector<message> sends_;
  std::vector<message> receives_;
  std::vector<loop> loops_;
  bool has_whole_loops_;
};

/// A call that sends each destination a block, and receives one from each source. `around` lasts
/// as long as the communicator.
struct neighbour_trade {
  [[nodiscard]] buffer block_for(int index) const { return common ? common.data() : sent(index); }

  const neighbourhood* around;
  /// Unless this is empty, it is what every destination gets, and `sent` is empty.
  array common;
  blocks sent;
  blocks received;
};

} // namespace missive::collectives
