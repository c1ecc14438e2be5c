#include "base/error.hpp"
#include "runtime/communicators/group_operations.hpp"
#include "tests/support/catch.hpp"

#include <algorithm>
#include <climits>
#include <numeric>
#include <random>

namespace missive::test {
namespace {

using peers = std::vector<peer_id>;

peers members_of(const group_ref& members) {
  peers result(members->size());
  for (int rank = 0; rank < members->size(); ++rank)
    result[rank] = members->peer(rank);
  return result;
}

std::optional<int> position(const peers& list, peer_id wanted) {
  const auto found = std::ranges::find(list, wanted);
  return found == list.end() ? std::nullopt : std::optional(static_cast<int>(found - list.begin()));
}

peers without(peers list, const peers& removed) {
  std::erase_if(list, [&](peer_id peer) { return position(removed, peer).has_value(); });
  return list;
}

/// Some of the numbers from `first` on, often consecutive.
template <class Number>
std::vector<Number> draw(std::mt19937& random, std::size_t first, std::size_t available) {
  std::vector<Number> numbers(available);
  std::iota(numbers.begin(), numbers.end(), first);
  if (random() % 3 != 0)
    std::ranges::shuffle(numbers, random);
  numbers.resize(random() % (available + 1));
  return numbers;
}

template <class Action>
errc failure_of(Action action) {
  try {
    static_cast<void>(action());
  } catch (const error& failure) {
    return failure.code();
  }
  return errc::ok;
}

} // namespace

TEST_CASE("group operations agree with lists") {
  std::mt19937 random(Catch::rngSeed());
  for (int round = 0; round < 500; ++round) {
    const peers left = draw<peer_id>(random, random() % 2, 1 + (round % 12));
    const peers right = draw<peer_id>(random, random() % 2, 1 + (round % 12));
    CAPTURE(left, right);
    const group first(left);
    const group second(right);

    peers both = left;
    std::ranges::copy(without(right, left), std::back_inserter(both));
    REQUIRE(members_of(group_union(first, second)) == both);
    REQUIRE(members_of(group_difference(first, second)) == without(left, right));
    REQUIRE(members_of(group_intersection(first, second)) == without(left, without(left, right)));

    const similarity reordered =
        std::ranges::is_permutation(left, right) ? similarity::similar : similarity::unequal;
    REQUIRE(compare(first, second) == (left == right ? similarity::identical : reordered));
    for (int rank = 0; rank < first.size(); ++rank)
      REQUIRE(translate(first, rank, second) == position(right, left[rank]));

    const std::vector<int> ranks = draw<int>(random, 0, left.size());
    peers chosen;
    std::ranges::transform(ranks, std::back_inserter(chosen), [&](int rank) { return left[rank]; });
    REQUIRE(members_of(include(first, ranks)) == chosen);
    REQUIRE(members_of(exclude(first, ranks)) == without(left, chosen));
  }
}

TEST_CASE("ranges of ranks run in either direction") {
  const group whole(100, 10);
  const std::vector<rank_range> ranges{{9, 2, -3}, {0, 5, 4}, {1, 1, -7}, {8, 9, INT_MAX}};
  CHECK(members_of(include_ranges(whole, ranges)) == peers{109, 106, 103, 100, 104, 101, 108});
  CHECK(members_of(exclude_ranges(whole, ranges)) == peers{102, 105, 107});
}

TEST_CASE("bad ranks and ranges are refused") {
  const group whole(0, 4);
  for (const std::vector<int>& ranks : {std::vector{4}, {-1}, {2, 1, 2}}) {
    CHECK(failure_of([&] { return include(whole, ranks); }) == errc::invalid_rank);
    CHECK(failure_of([&] { return exclude(whole, ranks); }) == errc::invalid_rank);
  }
  const auto failure_of_ranges = [&](const std::vector<rank_range>& ranges) {
    return failure_of([&] { return include_ranges(whole, ranges); });
  };
  CHECK(failure_of_ranges({{0, 3, 0}}) == errc::invalid_argument);
  CHECK(failure_of_ranges({{3, 0, 1}}) == errc::invalid_argument);
  CHECK(failure_of_ranges({{0, INT_MAX, 1}}) == errc::invalid_rank);
  CHECK(failure_of_ranges({{0, 2, 1}, {2, 3, 1}}) == errc::invalid_rank);
  CHECK(failure_of([&] { return translate(whole, 4, whole); }) == errc::invalid_rank);
}

TEST_CASE("groups of a million ranks are usable") {
  constexpr int size = 1'000'000;
  const group whole(0, size);
  const group_ref reversed = include_ranges(whole, std::vector<rank_range>{{size - 1, 0, -1}});
  CHECK(compare(whole, *reversed) == similarity::similar);
  CHECK(group_difference(whole, *reversed)->size() == 0);
}

} // namespace missive::test
