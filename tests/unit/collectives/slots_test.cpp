#include "runtime/collectives/shared_slots.hpp"
#include "runtime/collectives/vote.hpp"
#include "runtime/communicators/creation.hpp"
#include "runtime/datatypes/constructors.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/local_job.hpp"
#include "tests/unit/collectives/trials.hpp"

#include <atomic>
#include <cmath>
#include <numeric>
#include <thread>

// Collectives before and after they move to shared slots.

namespace missive::test {
namespace {

using namespace collectives;
using namespace std::chrono_literals;

constexpr int enough_calls = shared_slots::turns_before_setup + 64;

bool uses_slots(communicator& team, form how = form::blocking) {
  const auto& slots = collectives::series_of(team, how).slots;
  return slots && slots->is_mapped();
}

void wait_for(communicator& team, const operation_ptr& pending) {
  if (pending)
    team.actor().wait(pending->promise());
}

void warm_up(communicator& team) {
  for (int call = 0; call < enough_calls; ++call)
    missive::barrier(team);
}

operation_ptr sum(form how, communicator& team, std::vector<double>& values,
                  algorithm<allreduce> chosen = nullptr) {
  const datatype_ref type = make_scalar(scalar::float64);
  const allreduce call{{values.data(), values.data(), values.size(), {reduce_op::sum, *type}}};
  return launch_with(chosen, how, team, call);
}

/// Their sum depends on how it is bracketed.
std::vector<double> awkward_numbers(int rank, std::size_t count) {
  random_bits random(rank);
  std::vector<double> values(count);
  for (double& value : values)
    value = std::ldexp(std::uniform_real_distribution(-1.0, 1.0)(random),
                       static_cast<int>(random() % 12));
  return values;
}

} // namespace

TEST_CASE("no rank leaves a barrier before all have entered it") {
  const int ranks = GENERATE(range(1, 10));
  const carrier transport = GENERATE(carrier::shared_memory, carrier::seeded);
  const local_job job({.ranks = ranks, .transport = transport});
  std::atomic<int> entries = 0;
  std::atomic<int> early_exits = 0;
  job.run([&](communicator& team) {
    const operation_ptr persistent = launch(form::persistent, team, collectives::barrier{});
    for (int call = 0; call < enough_calls; ++call) {
      ++entries;
      if (call % 3 == 2) {
        persistent->start();
        wait_for(team, persistent);
      } else {
        const form how = call % 3 == 0 ? form::blocking : form::nonblocking;
        wait_for(team, launch(how, team, collectives::barrier{}));
      }
      if (entries < (call + 1) * ranks)
        ++early_exits;
    }
  });
  CHECK(early_exits == 0);
  CHECK(uses_slots(job.world(0)) == (ranks > 1 && transport == carrier::shared_memory));
}

TEST_CASE("a sum has the same bits on every rank, in every call and every form") {
  const int ranks = GENERATE(range(2, 10), 70);
  const std::size_t count = GENERATE(1, 7, 15, 300);
  const local_job job({.ranks = ranks});
  std::vector<std::vector<double>> results;
  std::vector<operation_ptr> pending;
  results.reserve(std::size_t{enough_calls} * ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    const std::vector<double> own = awkward_numbers(rank, count);
    for (int call = 0; call < enough_calls / 2; ++call)
      pending.push_back(sum(form::nonblocking, job.world(rank), results.emplace_back(own)));
    pending.push_back(sum(form::persistent, job.world(rank), results.emplace_back(own)));
    pending.back()->start();
    results.push_back(own);
  }
  const std::size_t each = results.size() / ranks;
  job.run([&](communicator& team) {
    sum(form::blocking, team, results[(each * (team.rank() + 1)) - 1]);
  });
  for (const operation_ptr& operation : pending)
    job.progress_until([&] { return operation->promise().is_done(); });

  CHECK(uses_slots(job.world(0), form::nonblocking) == (ranks < 70 || count < 300));
  CHECK(std::ranges::count(results, results.front()) == std::ssize(results));
}

TEST_CASE("persistent sums that ranks start in different orders keep their data apart") {
  const local_job job({.ranks = GENERATE(2, 3, 5)});
  std::atomic<int> wrong = 0;
  job.run([&](communicator& team) {
    std::array<std::vector<double>, 2> values{{{0}, {0}}};
    const std::array sums{sum(form::persistent, team, values[0]),
                          sum(form::persistent, team, values[1])};
    for (int call = 0; call < enough_calls; ++call) {
      for (const int which : {team.rank() % 2, 1 - (team.rank() % 2)}) {
        values[which][0] = call + which;
        sums[which]->start();
      }
      for (const int which : {0, 1}) {
        wait_for(team, sums[which]);
        wrong += values[which][0] != (call + which) * team.size() ? 1 : 0;
      }
    }
  });
  CHECK(wrong == 0);
}

TEST_CASE("each allreduce algorithm gives all ranks the same bits") {
  const int ranks = GENERATE(range(2, 10));
  const algorithm<allreduce> chosen =
      GENERATE(&allreduce_by_doubling, &allreduce_by_halving, &allreduce_by_pairs_and_ring);
  std::vector<std::vector<double>> results;
  for (const std::uint64_t seed : {1, 2}) {
    const local_job job({.ranks = ranks, .transport = carrier::seeded, .seed = seed});
    const std::size_t first = results.size();
    for (int rank = 0; rank < ranks; ++rank)
      results.push_back(awkward_numbers(rank, 101));
    job.run([&](communicator& team) {
      sum(form::blocking, team, results[first + team.rank()], chosen);
    });
  }
  CHECK(std::ranges::count(results, results.front()) == 2 * ranks);
}

TEST_CASE("a hub brackets a sum as doubling does") {
  const int ranks = GENERATE(range(2, 10));
  const local_job job({.ranks = ranks});
  std::atomic<int> wrong = 0;
  job.run([&](communicator& team) {
    std::vector<double> by_hub = awkward_numbers(team.rank(), 101);
    std::vector<double> by_doubling = by_hub;
    sum(form::blocking, team, by_hub, allreduce_by_hub);
    sum(form::blocking, team, by_doubling, allreduce_by_doubling);
    wrong += static_cast<int>(by_hub != by_doubling);
  });
  CHECK(wrong == 0);
}

TEST_CASE("a hub keeps the ranks' operands apart where a datatype's elements interleave") {
  const local_job job({.ranks = 3});
  constexpr int side = 4;
  const datatype_ref number = make_scalar(scalar::int32);
  const datatype_ref column = make_resized(*make_vector(side, 1, side, *number), 0, sizeof(int));
  std::atomic<int> wrong = 0;
  job.run([&](communicator& team) {
    std::vector matrix(std::size_t{side} * side, team.rank() + 1);
    const allreduce call{{matrix.data(), matrix.data(), side, {reduce_op::sum, *column}}};
    launch_with(allreduce_by_hub, form::blocking, team, call);
    wrong += static_cast<int>(matrix != std::vector(matrix.size(), 6));
  });
  CHECK(wrong == 0);
}

TEST_CASE("a scattered sum has the same bits on slots as before, also in place") {
  const local_job job({.ranks = GENERATE(2, 3, 4, 7), .crowded = GENERATE(false, true)});
  const int longest = GENERATE(3, 700, 20'001);
  std::vector<int> counts(job.size());
  for (int rank = 0; rank < job.size(); ++rank)
    counts[rank] = rank % 3 == 0 ? longest / 3 : rank == 2 ? 0 : longest;
  std::atomic<int> wrong = 0;
  job.run([&](communicator& team) {
    const datatype_ref type = make_scalar(scalar::float64);
    const auto input = awkward_numbers(team.rank(), std::reduce(counts.begin(), counts.end()));
    const auto result = [&](bool in_place) {
      std::vector<double> values = input;
      const double* const from = in_place ? values.data() : input.data();
      run(team, reduce_scatter{{from, values.data(), 0, {reduce_op::sum, *type}}, counts.data()});
      return values;
    };
    const std::vector<double> by_messages = result(false);
    warm_up(team);
    wrong += static_cast<int>(result(false) != by_messages || result(true) != by_messages);
  });
  CHECK(wrong == 0);
  CHECK(uses_slots(job.world(0)));
}

TEST_CASE("one rank's long blocks take more turns, or send all ranks to messages") {
  const form how = GENERATE(form::blocking, form::nonblocking);
  const local_job job({.ranks = GENERATE(2, 3, 5)});
  const int long_bytes = GENERATE(100, 300'001, 1'500'000);
  const auto length = [&](int from, int to) { return from == 1 && to == 0 ? long_bytes : from; };
  std::atomic<int> wrong = 0;
  job.run([&](communicator& team) {
    collectives::series_of(team, how).forgone_turns = shared_slots::turns_before_setup - 1;
    std::array<std::vector<int>, 2> counts;
    std::array<std::vector<int>, 2> starts;
    std::array<std::vector<char>, 2> data;
    for (int other = 0; other < team.size(); ++other) {
      for (const int side : {0, 1}) {
        const auto [from, to] =
            side == 0 ? std::pair(team.rank(), other) : std::pair(other, team.rank());
        starts[side].push_back(static_cast<int>(data[side].size()));
        counts[side].push_back(length(from, to));
        for (int index = 0; index < length(from, to); ++index)
          data[side].push_back(static_cast<char>((index % 101) + (5 * from) + to));
      }
    }
    for (int call = 0; call < 3; ++call) {
      std::vector<char> received(data[1].size());
      const alltoall trade{
          blocks::varying(data[0].data(), counts[0].data(), starts[0].data(), byte_type()),
          blocks::varying(received.data(), counts[1].data(), starts[1].data(), byte_type())};
      wait_for(team, launch(how, team, trade));
      wrong += static_cast<int>(received != data[1]);
    }
  });
  CHECK(wrong == 0);
  CHECK(uses_slots(job.world(0), how));
}

TEST_CASE("calls of changing sizes and forms take turns, also when ranks sleep") {
  job_options options{.ranks = GENERATE(2, 3, 5), .crowded = GENERATE(false, true)};
  options.tuning.spin_microseconds = GENERATE(0, 1000);
  options.tuning.background_progress = GENERATE(0, 1);
  const local_job job(options);
  std::atomic<int> wrong = 0;
  job.run([&](communicator& team) {
    for (const form how : {form::blocking, form::nonblocking})
      collectives::series_of(team, how).forgone_turns = shared_slots::turns_before_setup - 32;
    random_bits shared_choices(Catch::rngSeed());
    std::vector<std::vector<double>> results(400);
    std::vector<operation_ptr> pending;
    for (std::size_t call = 0; call < results.size(); ++call) {
      const std::size_t count = std::size_t{1} << (shared_choices() % (call % 16 == 0 ? 17 : 11));
      results[call].assign(count, static_cast<double>(call) * (team.rank() + 1));
      if (static_cast<int>(shared_choices() % 40) == team.rank())
        std::this_thread::sleep_for(300us);
      const form how = shared_choices() % 2 == 0 ? form::blocking : form::nonblocking;
      pending.push_back(sum(how, team, results[call]));
    }
    for (std::size_t call = 0; call < results.size(); ++call) {
      wait_for(team, pending[call]);
      const double expected = static_cast<double>(call) * team.size() * (team.size() + 1) / 2;
      if (std::ranges::count(results[call], expected) != std::ssize(results[call]))
        ++wrong;
    }
  });
  CHECK(wrong == 0);
  CHECK(uses_slots(job.world(0)));
}

TEST_CASE("a nonblocking sum finishes while a rank makes no call") {
  job_options options{.ranks = 4};
  options.tuning.background_progress = 1;
  const bool after_setup = GENERATE(false, true);
  const std::size_t count = GENERATE(1, 100'000);
  const local_job job(options);
  std::vector<std::vector<double>> results(4, std::vector(count, 1.0));
  job.run([&](communicator& team) {
    std::vector scrap{1.0};
    for (int call = 0; after_setup && call < enough_calls; ++call)
      wait_for(team, sum(form::nonblocking, team, scrap));
    std::this_thread::sleep_for(team.rank() * 2ms);
    const operation_ptr pending = sum(form::nonblocking, team, results[team.rank()]);
    while (!pending->promise().is_done())
      std::this_thread::sleep_for(1ms);
  });
  CHECK(std::ranges::count(results, std::vector(count, 4.0)) == 4);
}

TEST_CASE("a nonblocking call and a blocking one may pass each other") {
  const local_job job({.ranks = 3});
  std::atomic<int> wrong = 0;
  job.run([&](communicator& team) {
    for (int call = 0; call < enough_calls; ++call) {
      std::vector early{1.0};
      std::vector late{2.0};
      operation_ptr pending;
      if (team.rank() == call % 3)
        pending = sum(form::nonblocking, team, late);
      sum(form::blocking, team, early);
      if (team.rank() != call % 3)
        pending = sum(form::nonblocking, team, late);
      wait_for(team, pending);
      wrong += static_cast<int>(early.front() != 3.0 || late.front() != 6.0);
    }
  });
  CHECK(wrong == 0);
  CHECK(uses_slots(job.world(0)));
}

TEST_CASE("ranks fall back to messages together when slots can't be mapped") {
  const local_job job({.ranks = 3});
  constexpr int teams = (shared_slots::most_in_a_process / 3) + 5;
  std::array<std::vector<bool>, 3> mapped;
  std::atomic<int> wrong = 0;
  job.run([&](communicator& world) {
    std::vector<ref<communicator>> kept;
    for (int index = 0; index < teams; ++index) {
      communicator& team = *kept.emplace_back(duplicate(world));
      team.collective_state().blocking.forgone_turns = shared_slots::turns_before_setup - 2;
      for (int call = 0; call < 4; ++call) {
        std::vector values{1.0 * call};
        sum(form::blocking, team, values);
        wrong += static_cast<int>(values.front() != 3.0 * call);
      }
      missive::barrier(team);
      mapped.at(world.rank()).push_back(uses_slots(team));
    }
  });
  CHECK(wrong == 0);
  CHECK(std::ranges::count(mapped, mapped.front()) == 3);
  CHECK(mapped.front().front());
  CHECK_FALSE(mapped.front().back());

  job.run(&warm_up);
  CHECK(uses_slots(job.world(0)));
}

} // namespace missive::test
