#include "tests/support/catch.hpp"
#include "tests/unit/collectives/trials.hpp"

#include <numeric>

namespace missive::test {
namespace {

using namespace collectives;

/// The inputs of one reduction, and what each rank should get.
struct problem {
  problem(const occasion& when, bool scatters)
      : shape(&random_layout(when.random)), kind(static_cast<arithmetic>(when.random() % 3)),
        count(when.count), root(when.root), inputs(when.ranks) {
    std::size_t total = scatters ? count * when.ranks : count;
    if (scatters && when.random() % 2 == 0) {
      for (int rank = 0; rank < when.ranks; ++rank)
        counts.push_back(static_cast<int>(when.random() % (count + 1)));
      total = std::reduce(counts.begin(), counts.end());
    }
    for (items& input : inputs)
      input = random_items(when.random, total);
  }

  [[nodiscard]] items first(int ranks) const {
    return ranks == 0 ? items() : reduce_serially(kind, inputs, ranks);
  }
  [[nodiscard]] items all() const { return first(static_cast<int>(inputs.size())); }

  [[nodiscard]] items result(const allreduce& /*call*/, int /*rank*/) const { return all(); }
  [[nodiscard]] items result(const scan& /*call*/, int rank) const { return first(rank + 1); }
  [[nodiscard]] items result(const exscan& /*call*/, int rank) const { return first(rank); }
  [[nodiscard]] items result(const reduce& /*call*/, int rank) const {
    return rank == root ? all() : items();
  }
  [[nodiscard]] items result(const reduce_scatter& /*call*/, int rank) const {
    const items whole = all();
    const auto block = static_cast<int>(count);
    const auto begin =
        whole.begin() + (counts.empty() ? block * rank : std::reduce(&counts[0], &counts[rank]));
    return {begin, begin + (counts.empty() ? block : counts[rank])};
  }

  const layout* shape;
  arithmetic kind;
  std::size_t count;
  int root;
  std::vector<int> counts;
  std::vector<items> inputs;
};

template <class Call>
void check_reduction(algorithm<Call> chosen) {
  constexpr bool is_rooted = std::same_as<Call, reduce>;
  constexpr bool scatters = std::same_as<Call, reduce_scatter>;
  check_trials([&](const occasion& when) {
    const auto drawn = std::make_shared<const problem>(when, scatters);
    trial parts(when.ranks);
    for (int rank = 0; rank < when.ranks; ++rank) {
      const bool has_output = !is_rooted || rank == when.root;
      const bool in_place = when.in_place && has_output;
      const items result = drawn->result(Call{}, rank);
      part& share = parts[rank];
      share.input = memory(*drawn->shape, drawn->inputs[rank]);
      share.expected = share.output = in_place ? share.input : memory(*drawn->shape, result.size());
      share.expected.store(0, result);
      share.launch = [=](part& own, form how, communicator& team) {
        const datatype_ref type = drawn->shape->make_type();
        const std::vector<int> counts = drawn->counts;
        Call call{};
        call.input = (in_place ? own.output : own.input).base();
        call.output = has_output ? own.output.base() : nullptr;
        call.count = drawn->count;
        call.op = make_reduction(drawn->kind, *drawn->shape, *type);
        if constexpr (is_rooted)
          call.root = drawn->root;
        if constexpr (scatters)
          call.counts = counts.empty() ? nullptr : counts.data();
        return launch_with(chosen, how, team, call);
      };
    }
    return parts;
  });
}

} // namespace

TEST_CASE("reduce") {
  SECTION("by tree") {
    check_reduction(reduce_by_tree);
  }
  SECTION("by halving") {
    check_reduction(reduce_by_halving);
  }
  SECTION("as chosen") {
    check_reduction<reduce>(nullptr);
  }
}

TEST_CASE("allreduce") {
  SECTION("by doubling") {
    check_reduction(allreduce_by_doubling);
  }
  SECTION("by halving") {
    check_reduction(allreduce_by_halving);
  }
  SECTION("by a hub") {
    check_reduction(allreduce_by_hub);
  }
  SECTION("by pairs and ring") {
    check_reduction(allreduce_by_pairs_and_ring);
  }
  SECTION("as chosen") {
    check_reduction<allreduce>(nullptr);
  }
}

TEST_CASE("reduce_scatter") {
  SECTION("by halving") {
    check_reduction(reduce_scatter_by_halving);
  }
  SECTION("by a hub") {
    check_reduction(reduce_scatter_by_hub);
  }
  SECTION("by pairs") {
    check_reduction(reduce_scatter_by_pairs);
  }
  SECTION("as chosen") {
    check_reduction<reduce_scatter>(nullptr);
  }
}

TEST_CASE("scan") {
  SECTION("by doubling") {
    check_reduction(scan_by_doubling);
  }
  SECTION("by chain") {
    check_reduction(scan_by_chain);
  }
  SECTION("as chosen") {
    check_reduction<scan>(nullptr);
  }
}

TEST_CASE("exscan") {
  SECTION("by doubling") {
    check_reduction(exscan_by_doubling);
  }
  SECTION("by chain") {
    check_reduction(exscan_by_chain);
  }
  SECTION("as chosen") {
    check_reduction<exscan>(nullptr);
  }
}

} // namespace missive::test
