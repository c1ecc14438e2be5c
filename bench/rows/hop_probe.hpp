#pragma once

#include "bench/rows/shared_mapping.hpp"
#include "bench/rows/world.hpp"

namespace missive::bench {

/// Times a cache line's way between the cores of two ranks, or two cores of a lone rank.
/// A virtual machine's host may change that at any moment.
class hop_probe {
public:
  /// Collective. Returns seconds, or 0 for a job that doesn't run on one pair of cores.
  double measure();

private:
  struct board;

  double play(int side);

  int rank_ = world_rank();
  int ranks_ = world_size();
  shared_mapping mapping_{page};
};

} // namespace missive::bench
