#include "runtime/communicators/factors.hpp"
#include "runtime/communicators/topology.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/local_job.hpp"

#include <algorithm>
#include <climits>
#include <numeric>

namespace missive::test {
namespace {

using ints = std::vector<int>;

int least_spread_of_three(int product) {
  int least = INT_MAX;
  for (int small = 1; small * small * small <= product; ++small)
    for (int middle = small; small * middle * middle <= product; ++middle)
      if (product % (small * middle) == 0)
        least = std::min(least, (product / (small * middle)) - small);
  return least;
}

} // namespace

TEST_CASE("no factors are closer together than the balanced ones") {
  for (int product = 1; product < 3000; ++product) {
    const ints factors = balanced_factors(product, 3);
    REQUIRE(std::ranges::is_sorted(factors, std::greater{}));
    REQUIRE(factors[0] * factors[1] * factors[2] == product);
    REQUIRE(factors[0] - factors[2] == least_spread_of_three(product));
  }
  // No int has more divisors than the first.
  for (const int product : {2'095'133'040, 1 << 30, 1024 * 1'000'003})
    for (int count = 1; count < 33; ++count) {
      const ints factors = balanced_factors(product, count);
      REQUIRE(std::accumulate(factors.begin(), factors.end(), 1, std::multiplies{}) == product);
    }
}

TEST_CASE("tiles are boxes") {
  const grid points({{4, false}, {4, true}});
  CHECK(points.ranks_by_tiles(4) == ints{0, 1, 4, 5, 2, 3, 6, 7, 8, 9, 12, 13, 10, 11, 14, 15});
  CHECK(grid({{3, false}, {2, false}}).ranks_by_tiles(3) == ints{0, 2, 4, 1, 3, 5});
}

TEST_CASE("a grid that may be reordered gives each host a box") {
  const local_job job(
      {.ranks = 8, .transport = carrier::several_hosts, .hosts = {0, 0, 0, 0, 1, 1, 1, 1}});
  const grid points({{2, false}, {4, false}});
  ints reordered(8);
  ints kept(8);
  job.run([&](communicator& world) {
    reordered[world.rank()] = make_grid(world, points, true)->rank();
    kept[world.rank()] = make_grid(world, points, false)->rank();
  });
  CHECK(reordered == ints{0, 1, 4, 5, 2, 3, 6, 7});
  CHECK(std::ranges::is_sorted(kept));
}

} // namespace missive::test
