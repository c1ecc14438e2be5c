#pragma once

#include "base/function_ref.hpp"
#include "runtime/communicators/communicator.hpp"
#include "runtime/rank_actor.hpp"
#include "transports/transport.hpp"

#include <cstdint>
#include <memory>
#include <vector>

namespace missive::test {

enum class carrier {
  shared_memory,
  /// Shared memory with the smallest rings, so that channels are often full.
  tiny_shared_memory,
  /// See seeded_transport.hpp. It has no shared heap.
  seeded,
  /// TCP on loopback, between all ranks.
  tcp,
  /// Shared memory among the ranks that `job_options::hosts` puts together, and TCP otherwise.
  several_hosts,
  /// libibverbs between all ranks, with RDMA for every message that allows it.
  verbs,
  /// The same with next to no pinned memory, so that packets are few and small.
  tiny_verbs,
};

/// Those that work anywhere. With `TEST_OVER_VERBS` set they are the two that need an RDMA device,
/// and `make_transports` puts these in the place of shared memory.
[[nodiscard]] std::vector<carrier> every_carrier();

struct job_options {
  int ranks = 2;
  carrier transport = carrier::shared_memory;
  std::uint64_t seed = 1;
  bool crowded = true;
  bool multithreaded = false;
  /// Without background progress, a job that one thread drives repeats exactly.
  settings tuning{.background_progress = 0};
  /// Each rank's host, for `carrier::several_hosts`. By default every other rank is on the same.
  std::vector<unsigned> hosts{};
};

[[nodiscard]] std::vector<std::unique_ptr<transport>> make_transports(const job_options& options);

/// All the ranks of a job, in this process.
class local_job {
public:
  explicit local_job(const job_options& options);

  [[nodiscard]] int size() const noexcept { return static_cast<int>(actors_.size()); }
  [[nodiscard]] rank_actor& actor(int rank) const { return *actors_.at(rank); }
  [[nodiscard]] communicator& world(int rank) const { return *worlds_.at(rank); }

  /// Makes progress on every rank in turn until `done`. Throws if nothing happens for long.
  void progress_until(function_ref<bool()> done) const;

  /// Calls `body` with each rank's world, each in a thread of its own, and rethrows the first
  /// exception. Catch2's assertions aren't thread-safe: collect results and check them afterwards.
  void run(function_ref<void(communicator&)> body) const;

private:
  std::vector<std::unique_ptr<rank_actor>> actors_;
  std::vector<ref<communicator>> worlds_;
};

} // namespace missive::test
