#include "runtime/communicators/creation.hpp"
#include "runtime/communicators/streams.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/local_job.hpp"

#include <array>
#include <deque>
#include <set>

namespace missive::test {
namespace {

unsigned shard_for(communicator& parent, stream& own) {
  const std::array<stream*, 1> streams{&own};
  return duplicate(*stream_lanes(parent, streams).make_communicator(parent))->identity().home_shard;
}

TEST_CASE("streams get shards that no member uses, and keep them") {
  constexpr unsigned streams = shard_count - 2;
  const local_job job({.ranks = 3});
  std::array<std::vector<unsigned>, 3> first;
  std::array<std::vector<unsigned>, 3> again;
  job.run([&](communicator& world) {
    // Only one rank keeps this, which is enough for all to avoid its shard.
    ref<communicator> other = duplicate(world);
    if (world.rank() != 1)
      other = nullptr;
    std::deque<stream> own;
    for (unsigned made = 0; made < streams; ++made)
      first[world.rank()].push_back(shard_for(world, own.emplace_back(world.actor())));
    for (stream& each : own)
      again[world.rank()].push_back(shard_for(world, each));
  });
  CHECK(std::set(first[0].begin(), first[0].end()) == std::set<unsigned>{2, 3, 4, 5, 6, 7});
  CHECK(first[1] == first[0]);
  CHECK(first[2] == first[0]);
  CHECK(again == first);
}

} // namespace
} // namespace missive::test
