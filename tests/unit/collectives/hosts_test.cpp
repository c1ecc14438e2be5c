// What is special about a communicator on several hosts. The trials check the results.

#include "runtime/collectives/collectives.hpp"
#include "runtime/communicators/creation.hpp"
#include "runtime/datatypes/constructors.hpp"
#include "runtime/progress/shard.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/local_job.hpp"

#include <algorithm>
#include <set>

namespace missive::test {
namespace {

using namespace collectives;
using hosts = std::vector<unsigned>;

local_job job_on(const hosts& layout) {
  return local_job({.ranks = static_cast<int>(layout.size()),
                    .transport = carrier::several_hosts,
                    .hosts = layout});
}

TEST_CASE("only the leaders use the network, and all ranks get the same bits") {
  const hosts layout = GENERATE(hosts{0, 0, 0, 1, 1, 2, 2}, hosts{0, 1, 2, 0, 1, 2, 0});
  const local_job job = job_on(layout);
  const datatype_ref real = make_scalar(scalar::float64);
  std::vector<double> sums(layout.size());
  job.run([&](communicator& world) {
    // Enough calls for shared slots, which such a communicator must not use.
    for (int round = 0; round < 40; ++round)
      missive::barrier(world);
    const double own = 1.0 / (3 + world.rank());
    run(world, allreduce{{&own, &sums[world.rank()], 1, reduction(reduce_op::sum, *real)}});
  });
  CHECK(std::set(sums.begin(), sums.end()).size() == 1);
  CHECK(sums[0] == Approx(1.0 / 3 + 1.0 / 4 + 1.0 / 5 + 1.0 / 6 + 1.0 / 7 + 1.0 / 8 + 1.0 / 9));

  std::set<unsigned> led;
  for (int rank = 0; rank < job.size(); ++rank) {
    shard& home = job.actor(rank).shard_at(0);
    bool has_remote_peer = false;
    home.owner().run([&] {
      for (peer_id peer = 0; peer < layout.size(); ++peer)
        has_remote_peer |= layout[peer] != layout[rank] && home.find_link(peer) != nullptr;
    });
    CHECK(has_remote_peer == led.insert(layout[rank]).second);
  }
}

TEST_CASE("no rank leaves a barrier before the last has come") {
  const local_job job = job_on({0, 1, 0, 1, 2});
  for (int late = 0; late < job.size(); ++late) {
    std::vector<operation_ptr> calls;
    const auto enter = [&](int rank) {
      calls.push_back(launch(form::nonblocking, job.world(rank), collectives::barrier{}));
    };
    const auto has_left = [](const operation_ptr& call) { return call->promise().is_done(); };
    for (int rank = 0; rank < job.size(); ++rank)
      if (rank != late)
        enter(rank);
    int rounds = 0;
    job.progress_until([&] { return ++rounds == 300; });
    CHECK(std::ranges::none_of(calls, has_left));
    enter(late);
    job.progress_until([&] { return std::ranges::all_of(calls, has_left); });
  }
}

TEST_CASE("splitting by shared memory gives the hosts, whose ranks then use their slots") {
  const local_job job = job_on({0, 1, 1, 0, 2, 1});
  std::vector<std::vector<peer_id>> found(job.size());
  std::atomic<int> with_slots = 0;
  job.run([&](communicator& world) {
    const ref<communicator> host = split_by_shared_memory(world, true, 0);
    for (int rank = 0; rank < host->size(); ++rank)
      found[world.rank()].push_back(host->members()->peer(rank));
    for (int round = 0; round < 100; ++round)
      missive::barrier(*host);
    with_slots += host->collective_state().blocking.slots != nullptr ? 1 : 0;
  });
  CHECK(found == decltype(found){{0, 3}, {1, 2, 5}, {1, 2, 5}, {0, 3}, {4}, {1, 2, 5}});
  CHECK(with_slots == 5);
}

} // namespace
} // namespace missive::test
