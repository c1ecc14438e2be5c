#pragma once

#include "bench/rows/hop_probe.hpp"
#include "bench/rows/row.hpp"

#include <vector>

namespace missive::bench {

/// All in microseconds. The hops are 0 where they can't be probed.
struct sample {
  double time;
  double hop_before;
  double hop_after;
};

struct sampling {
  int samples = 15;
  double seconds_each = 0.004;
};

struct measurement {
  std::vector<sample> samples;
  bool data_right = true;
};

/// Collective. Warms `subject` up, finds how many iterations fill a sample, and takes the samples.
/// A row that overruns its time gets fewer samples, but always one.
measurement measure(row& subject, hop_probe& probe, const sampling& plan);

} // namespace missive::bench
