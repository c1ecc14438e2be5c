#include "tests/unit/collectives/trials.hpp"

#include "runtime/collectives/shared_slots.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/local_job.hpp"

#include <algorithm>
#include <array>

namespace missive::test {
namespace {

using collectives::form;
using collectives::operation_ptr;

/// A job, and calls to make in it.
class session {
public:
  session(const job_options& options, std::vector<trial> trials)
      : job_(options), trials_(std::move(trials)), originals_(trials_) {}

  /// Makes the next call that can use shared slots set them up.
  void hasten_slots() {
    for (int rank = 0; rank < job_.size(); ++rank)
      for (const form how : {form::blocking, form::nonblocking})
        collectives::series_of(job_.world(rank), how).forgone_turns =
            collectives::shared_slots::turns_before_setup - 1;
  }

  void run_blocking() {
    job_.run([&](communicator& team) {
      for (trial& call : trials_)
        call[team.rank()].launch(call[team.rank()], form::blocking, team);
    });
    check_and_restore();
  }

  void run_nonblocking() { finish(launch_all(form::nonblocking)); }

  void run_persistent(random_bits& random) {
    std::vector<operation_ptr> operations = launch_all(form::persistent);
    for (int round = 0; round < 2; ++round) {
      std::ranges::shuffle(operations, random);
      for (const operation_ptr& each : operations)
        each->start();
      finish(operations);
    }
  }

private:
  std::vector<operation_ptr> launch_all(form how) {
    std::vector<operation_ptr> operations;
    for (int rank = 0; rank < job_.size(); ++rank)
      for (trial& call : trials_)
        operations.push_back(call[rank].launch(call[rank], how, job_.world(rank)));
    return operations;
  }

  void finish(const std::vector<operation_ptr>& operations) {
    for (const operation_ptr& each : operations)
      job_.progress_until([&] { return each->promise().is_done(); });
    REQUIRE(std::ranges::all_of(
        operations, [](const operation_ptr& each) { return each->promise().outcome == errc::ok; }));
    check_and_restore();
  }

  void check_and_restore() {
    for (std::size_t index = 0; index < trials_.size(); ++index) {
      for (int rank = 0; rank < job_.size(); ++rank) {
        part& own = trials_[index][rank];
        const part& original = originals_[index][rank];
        const bool is_right = own.output == own.expected && own.input == original.input;
        if (!is_right)
          FAIL("call " << index << " is wrong on rank " << rank);
        own.output = original.output;
      }
    }
    SUCCEED();
  }

  local_job job_;
  std::vector<trial> trials_;
  std::vector<trial> originals_;
};

void check_job(int ranks, carrier transport, const std::vector<std::size_t>& counts,
               function_ref<trial(const occasion&)> draw, const std::vector<unsigned>& hosts = {}) {
  const std::uint64_t seed = (Catch::rngSeed() * 1000) + (ranks * 3) + static_cast<int>(transport);
  CAPTURE(ranks, transport, seed, hosts);
  random_bits random(seed);
  std::vector<trial> trials;
  const auto first_root = static_cast<int>(random() % ranks);
  for (const std::size_t count : counts) {
    const auto index = static_cast<int>(trials.size());
    trials.push_back(
        draw({random, ranks, (first_root + (index / 2)) % ranks, index % 2 == 1, count}));
  }

  job_options options{.ranks = ranks, .transport = transport, .seed = seed, .hosts = hosts};
  // Most messages then need their receiver's answer, which shows up any circular wait.
  if (ranks % 2 == static_cast<int>(transport == carrier::seeded))
    options.tuning.eager_limit = 64;
  session calls(options, std::move(trials));
  calls.hasten_slots();
  calls.run_nonblocking();
  calls.run_persistent(random);
  calls.run_blocking();
}

} // namespace

void check_trials(function_ref<trial(const occasion&)> draw) {
  // An odd number of them, so that each comes up both in place and not.
  constexpr std::array<std::size_t, 7> sizes{1, 0, 2, 37, 5, 300, 11};
  for (int ranks = 1; ranks <= 9; ++ranks) {
    std::vector<std::size_t> counts(std::max<std::size_t>(2 * sizes.size(), 2 * ranks));
    for (std::size_t index = 0; index < counts.size(); ++index)
      counts[index] = sizes[index % sizes.size()];
    check_job(ranks, carrier::seeded, counts, draw);
    check_job(ranks, ranks % 3 == 0 ? carrier::tiny_shared_memory : carrier::shared_memory, counts,
              draw);
  }
  // Hosts in order, with unequal shares; dealt out in turn; and in no pattern.
  for (const std::vector<unsigned>& hosts :
       {std::vector{0U, 0U, 0U, 1U, 2U, 2U}, {0, 1, 0, 1}, {2, 0, 0, 1, 2}})
    check_job(static_cast<int>(hosts.size()), carrier::several_hosts,
              {1, 0, 2, 37, 5, 300, 11, 3, 1, 4, 2, 9}, draw, hosts);
  check_job(2, carrier::shared_memory, {17'001, 18'002, 35'003, 16'384}, draw);
  check_job(3, carrier::shared_memory, {17'001, 18'002}, draw);
  check_job(35, carrier::seeded, {3, 4}, draw);
}

} // namespace missive::test
