// Groups that are large enough for trees, leaders and more than one window of peers.

#include "runtime/collectives/collectives.hpp"
#include "runtime/communicators/creation.hpp"
#include "runtime/communicators/intercommunicators.hpp"
#include "runtime/datatypes/constructors.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/local_job.hpp"

#include <numeric>

namespace missive::test {
namespace {

using namespace collectives;
using ints = std::vector<int>;

ints series(int count, int first) {
  ints values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

/// The names of the calls that went wrong on this rank. `remote` has the other group's numbers.
std::string try_each_call(form how, communicator& both, int own, const ints& remote) {
  const datatype_ref type = make_scalar(scalar::int32);
  std::string wrong;
  const auto check = [&](const char* name, const auto& call, const ints& found,
                         const ints& wanted) {
    if (const operation_ptr pending = launch(how, both, call))
      both.actor().wait(pending->promise());
    if (found != wanted)
      wrong += name;
  };
  const auto one_each = [&](const ints& values) {
    return blocks::regular(values.data(), 1, *type);
  };
  const int others = static_cast<int>(remote.size());
  ints value{own};
  const array block{value.data(), 1, type.get()};
  ints all(others);
  check("allgather ", allgather{block, one_each(all)}, all, remote);

  const ints outgoing(others, own - both.rank());
  check("alltoall ", alltoall{one_each(outgoing), one_each(all)}, all, ints(others, remote[0]));

  ints sum(1);
  check("allreduce ", allreduce{{value.data(), sum.data(), 1, {reduce_op::sum, *type}}}, sum,
        {std::accumulate(remote.begin(), remote.end(), 0)});

  for (const bool has_root : {own<remote[0], own> remote[0]}) {
    const bool is_root = has_root && both.rank() == 0;
    const int root = has_root ? (is_root ? root_here : root_beside) : 0;
    const rooted_arguments rooted{has_root ? array{} : block, is_root ? one_each(all) : blocks{},
                                  root};
    std::ranges::fill(all, 0);
    check("gather ", gather{rooted}, all, is_root ? remote : ints(others));
    value[0] = has_root ? own : -1;
    check("scatter ", scatter{rooted}, value, {own});
  }
  missive::barrier(both);
  return wrong;
}

} // namespace

TEST_CASE("collectives cross between groups of any sizes") {
  const auto sizes = GENERATE(std::pair(9, 10), std::pair(34, 1));
  const int cut = sizes.first;
  const carrier transport = cut == 9 ? carrier::several_hosts : carrier::shared_memory;
  const local_job job({.ranks = cut + sizes.second, .transport = transport});
  std::vector<std::string> wrong(job.size());
  job.run([&](communicator& world) {
    const bool is_low = world.rank() < cut;
    const ints remote = is_low ? series(sizes.second, cut) : series(cut, 0);
    const ref<communicator> both =
        join_groups(*split(world, is_low ? 0 : 1, 0), 0,
                    [&](const std::string& text) { return swap_text(world, remote[0], 0, text); });
    for (const form how : {form::blocking, form::nonblocking})
      wrong[world.rank()] += try_each_call(how, *both, world.rank(), remote);
  });
  CHECK(wrong == std::vector<std::string>(job.size()));
}

} // namespace missive::test
