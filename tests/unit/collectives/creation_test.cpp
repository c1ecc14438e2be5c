#include "runtime/collectives/vote.hpp"
#include "runtime/communicators/creation.hpp"
#include "runtime/communicators/group_operations.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/local_job.hpp"

#include <array>
#include <set>
#include <thread>

namespace missive::test {
namespace {

using peers = std::vector<peer_id>;

/// The members in order, as they say themselves in a collective. Empty for no communicator.
peers roll_call(const ref<communicator>& team) {
  if (!team)
    return {};
  peers all(team->size());
  all[team->rank()] = team->actor().options().self;
  const auto room =
      collectives::blocks::regular(all.data(), sizeof(peer_id), collectives::byte_type());
  collectives::run(*team, collectives::allgather{{}, room});
  return all;
}

/// What each rank finds in the communicator that `make` gives it.
std::vector<peers> rolls_of(const local_job& job,
                            function_ref<ref<communicator>(communicator&)> make) {
  std::vector<peers> rolls(job.size());
  job.run([&](communicator& world) { rolls[world.rank()] = roll_call(make(world)); });
  return rolls;
}

} // namespace

TEST_CASE("contexts are even, distinct and the same on all members") {
  const local_job job({});
  std::array<std::vector<context_id>, 2> contexts;
  for (int rank = 0; rank < 2; ++rank) {
    std::vector<ref<communicator>> family{&job.world(rank)};
    for (int index = 0; index < 60'000; ++index) {
      communicator& parent = *family[index % 2 == 0 ? index / 16 : index];
      const group_ref& all = parent.members();
      family.push_back(index % 3 == 0   ? duplicate(parent)
                       : index % 3 == 1 ? create(parent, all)
                                        : create_group(parent, all, index % 2));
    }
    for (const ref<communicator>& each : family)
      contexts.at(rank).push_back(each->identity().context);
  }
  CHECK((contexts[0] == contexts[1]));
  CHECK(std::set(contexts[0].begin(), contexts[0].end()).size() == contexts[0].size());
  CHECK(std::ranges::none_of(contexts[0], [](context_id context) { return context % 2 != 0; }));
}

TEST_CASE("successive children cover the shards") {
  const local_job job({.ranks = 1});
  communicator& world = job.world(0);
  std::array<std::set<unsigned>, 2> homes;
  for (int index = 0; index < static_cast<int>(shard_count); ++index) {
    homes[0].insert(duplicate(world)->identity().home_shard);
    homes[1].insert(create_group(world, world.members(), index)->identity().home_shard);
  }
  CHECK(homes[0].size() == shard_count);
  CHECK(homes[1].size() == shard_count);
}

TEST_CASE("a split orders by key, then by rank") {
  const local_job job({.ranks = 6, .transport = carrier::seeded});
  std::array<context_id, 6> contexts{};
  const auto rolls = rolls_of(job, [&](communicator& world) {
    const std::array<std::optional<int>, 6> colours{0, 7, std::nullopt, 0, 7, 0};
    const std::array keys{5, 1, 0, -2, 1, 5};
    ref<communicator> team = split(world, colours.at(world.rank()), keys.at(world.rank()));
    contexts.at(world.rank()) = team ? team->identity().context : 0;
    return team;
  });
  CHECK(rolls == std::vector<peers>{{3, 0, 5}, {1, 4}, {}, {3, 0, 5}, {1, 4}, {3, 0, 5}});
  CHECK(contexts[0] != contexts[1]);
}

TEST_CASE("a split by shared memory follows the transport") {
  const auto make = [](communicator& world) {
    return split_by_shared_memory(world, world.rank() != 0, -world.rank());
  };
  CHECK(rolls_of(local_job({.ranks = 3}), make) == std::vector<peers>{{}, {2, 1}, {2, 1}});
  CHECK(rolls_of(local_job({.ranks = 3, .transport = carrier::seeded}), make) ==
        std::vector<peers>{{}, {1}, {2}});
}

TEST_CASE("one creation serves disjoint groups") {
  const local_job job({.ranks = 5});
  const auto rolls = rolls_of(job, [](communicator& world) {
    const std::vector ranks = world.rank() % 2 == 0 ? std::vector{4, 0} : std::vector{1, 3};
    return create(world, include(*world.members(), ranks));
  });
  CHECK(rolls == std::vector<peers>{{4, 0}, {1, 3}, {}, {1, 3}, {4, 0}});
  CHECK_THROWS_WITH(create(job.world(0), make_ref<group>(3, 3)),
                    "rank 2 of the group is not in the communicator");
}

TEST_CASE("threads create from one group at once, and other ranks don't notice") {
  const local_job job({.ranks = 3, .multithreaded = true});
  std::atomic<int> right = 0;
  const auto rolls = rolls_of(job, [&](communicator& world) {
    const group_ref pair = include(*world.members(), std::vector{2, 0});
    std::vector<std::jthread> threads;
    for (int tag = 0; world.rank() != 1 && tag < 4; ++tag)
      threads.emplace_back([&, tag] {
        for (int round = 0; round < 10; ++round)
          right += static_cast<int>(roll_call(create_group(world, pair, tag)) == peers{2, 0});
      });
    return duplicate(world);
  });
  CHECK(right == 2 * 4 * 10);
  CHECK(rolls == std::vector(3, peers{0, 1, 2}));
}

TEST_CASE("tags spread over shards only if every member agrees") {
  const auto how = GENERATE(collectives::form::blocking, collectives::form::nonblocking);
  const int objector = GENERATE(-1, 0, 2);
  const local_job job({.ranks = 3});
  std::atomic<int> spreading = 0;
  job.run([&](communicator& world) {
    const ref<communicator> team = duplicate(world);
    if (const auto pending = agree_on_sharding(how, *team, world.rank() != objector))
      world.actor().wait(pending->promise());
    spreading += static_cast<int>(team->to(0, 1).home != team->to(0, 2).home);
    spreading += static_cast<int>(duplicate(*team)->identity().sharded_by_tag);
  });
  CHECK(spreading == (objector < 0 ? 3 : 0));
}

} // namespace missive::test
