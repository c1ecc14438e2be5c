#include "bench/rows/sampler.hpp"

#include <algorithm>

namespace missive::bench {
namespace {

constexpr double microseconds_a_second = 1e6;

/// Grows the count until a run fills half a sample. These runs are also the warm-up.
long calibrate(row& subject, double seconds_each) {
  // The first run pays for connections and page faults.
  subject.run(1);
  if (subject.paces_itself())
    return 1;
  bool long_before = false;
  for (long iterations = 1;;) {
    const double seconds = world_max(time_each(1, [&] { subject.run(iterations); }));
    const double scale = seconds_each / seconds;
    const bool is_long = scale < 2;
    // A single long run may be one in which a rank lost its core.
    if (is_long && long_before)
      return std::max(1L, static_cast<long>(static_cast<double>(iterations) * scale));
    if (!is_long)
      iterations = static_cast<long>(static_cast<double>(iterations) * std::min(scale, 16.0));
    long_before = is_long;
  }
}

} // namespace

measurement measure(row& subject, hop_probe& probe, const sampling& plan) {
  // Stamps never repeat, so that memory reused from an earlier row can't pass a check.
  static std::uint64_t stamp = 0;
  subject.prepare(++stamp);
  const long iterations = calibrate(subject, plan.seconds_each);
  const double deadline = now() + 0.1 + (2 * plan.samples * plan.seconds_each);
  measurement result;
  for (int taken = 0; taken < plan.samples && result.data_right; ++taken) {
    subject.prepare(++stamp);
    const double before = probe.measure();
    MPI_Barrier(MPI_COMM_WORLD);
    const double seconds = world_max(subject.run(iterations));
    const double after = probe.measure();
    result.samples.push_back({.time = seconds * microseconds_a_second,
                              .hop_before = before * microseconds_a_second,
                              .hop_after = after * microseconds_a_second});
    result.data_right = world_max(subject.check(stamp) ? 0 : 1) == 0;
    if (world_max(now() - deadline) > 0)
      break;
  }
  return result;
}

} // namespace missive::bench
