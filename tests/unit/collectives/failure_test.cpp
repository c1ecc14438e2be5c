#include "runtime/collectives/pool.hpp"
#include "runtime/collectives/shared_slots.hpp"
#include "runtime/collectives/vote.hpp"
#include "runtime/communicators/creation.hpp"
#include "runtime/messaging.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/local_job.hpp"
#include "tests/unit/collectives/trials.hpp"

#include <array>
#include <thread>

// Outcomes other than success, and what operations keep alive.

namespace missive::test {
namespace {

using namespace collectives;

/// How `call` ends on this rank, whichever way that is reported.
template <class Call>
errc outcome_of(form how, communicator& team, const Call& call, algorithm<Call> chosen = nullptr) {
  try {
    const operation_ptr pending = launch_with(chosen, how, team, call);
    if (!pending)
      return errc::ok;
    if (how == form::persistent)
      pending->start();
    team.actor().wait(pending->promise());
    return pending->promise().outcome;
  } catch (const error& failure) {
    return failure.code();
  }
}

void refuse(const void* /*context*/, const void* /*in*/, void* /*inout*/, std::size_t /*count*/) {
  fail(errc::invalid_argument, "refused");
}

/// Leaves a receive pending when it throws, after a first suspension.
task throw_while_receiving(exchange& self, const broadcast& call) {
  co_await barrier_by_dissemination(self, {});
  self.receive(self.above(1), call.data.data());
  throw std::bad_array_new_length();
}

} // namespace

TEST_CASE("a rank with too little room reports truncation, and the others finish") {
  const form how = GENERATE(form::blocking, form::nonblocking, form::persistent);
  const std::size_t bytes = GENERATE(8, 200'000);
  const local_job job({.ranks = 4});
  std::array<errc, 4> broadcasts{};
  std::array<errc, 4> gathers{};
  std::vector data(4, std::vector<char>(bytes + 1, 'a'));
  data[0].assign(bytes + 1, 'b');
  job.run([&](communicator& team) {
    const int rank = team.rank();
    const array own{data[rank].data(), rank == 2 ? bytes - 1 : bytes, &byte_type()};
    broadcasts.at(rank) = outcome_of(how, team, broadcast{own, 0});
    // Only the root's own block is too long.
    std::vector<char> all(4 * (bytes - 1));
    const array block{own.address, rank == 0 ? bytes : bytes - 1, own.type};
    const blocks room = rank == 0 ? blocks::regular(all.data(), bytes - 1, *own.type) : blocks{};
    gathers.at(rank) = outcome_of(how, team, gather{{block, room, 0}});
  });
  CHECK(broadcasts == std::array{errc::ok, errc::ok, errc::truncated, errc::truncated});
  CHECK(gathers == std::array{errc::truncated, errc::ok, errc::ok, errc::ok});
  CHECK(data[2][bytes - 2] == 'b');
  CHECK(data[2][bytes - 1] == 'a');
}

TEST_CASE("every rank whose result lacks data reports it") {
  const form how = GENERATE(form::blocking, form::nonblocking, form::persistent);
  const local_job job({.ranks = 4});
  std::array<std::array<errc, 3>, 4> outcomes{};
  job.run([&](communicator& team) {
    std::array<char, 8> bits{};
    std::array<char, 2> room{};
    const bool is_root = team.rank() == 0;
    const std::size_t count = is_root ? 1 : 2;
    const allreduce sum{{bits.data(), bits.data(), count, {reduce_op::bitwise_or, byte_type()}}};
    const blocks all = is_root ? blocks::regular(bits.data(), 1, byte_type()) : blocks{};
    outcomes.at(team.rank()) = {
        outcome_of(how, team, broadcast{{bits.data(), count, &byte_type()}, 0}),
        outcome_of(how, team, sum),
        outcome_of(how, team, scatter{{{room.data(), room.size(), &byte_type()}, all, 0}})};
  });
  CHECK(outcomes[0] == std::array{errc::ok, errc::truncated, errc::ok});
  for (int rank = 1; rank < 4; ++rank)
    CHECK(outcomes.at(rank) == std::array{errc::truncated, errc::truncated, errc::ok});
}

TEST_CASE("counts that differ are reported from the shared slots too") {
  const form how = GENERATE(form::blocking, form::nonblocking);
  const local_job job({.ranks = GENERATE(2, 3)});
  std::vector<errc> outcomes(job.size());
  job.run([&](communicator& team) {
    for (std::uint64_t turn = 0; turn < shared_slots::turns_before_setup; ++turn)
      missive::barrier(team);
    std::array<char, 2> bits{};
    const std::size_t count = team.rank() == 0 ? 1 : 2;
    const allreduce call{{bits.data(), bits.data(), count, {reduce_op::bitwise_or, byte_type()}}};
    outcomes[team.rank()] = outcome_of(how, team, call);
    missive::barrier(team);
  });
  CHECK(outcomes == std::vector(job.size(), errc::truncated));
}

TEST_CASE("on the slots too, a block that varies may have spare room but not too little") {
  const local_job job({.ranks = 3});
  std::array<std::array<errc, 2>, 3> outcomes{};
  std::array<std::string, 3> received;
  job.run([&](communicator& team) {
    team.collective_state().blocking.forgone_turns = shared_slots::turns_before_setup - 1;
    const std::string sent(6, static_cast<char>('a' + team.rank()));
    const std::array each{2, 2, 2};
    const std::array rooms{3, team.rank() == 0 ? 1 : 2, 2};
    const std::array starts{0, 2, 4};
    const std::array places{0, 3, 5};
    std::string& room = received.at(team.rank()) = "-------";
    const blocks all = blocks::varying(room.data(), rooms.data(), places.data(), byte_type());
    outcomes.at(team.rank()) = {
        outcome_of(form::blocking, team, allgather{{sent.data(), 2, &byte_type()}, all}),
        outcome_of(
            form::blocking, team,
            alltoall{blocks::varying(sent.data(), each.data(), starts.data(), byte_type()), all})};
  });
  CHECK(outcomes[0] == std::array{errc::truncated, errc::truncated});
  CHECK(outcomes[1] == std::array{errc::ok, errc::ok});
  CHECK(received == std::array<std::string, 3>{"aa-b-cc", "aa-bbcc", "aa-bbcc"});
  CHECK(job.world(0).collective_state().blocking.slots->is_mapped());
}

TEST_CASE("what a user function throws is the operation's outcome") {
  const form how = GENERATE(form::blocking, form::nonblocking, form::persistent);
  const local_job job({});
  std::array<errc, 2> outcomes{};
  job.run([&](communicator& team) {
    char value = 1;
    const allreduce call{{&value, &value, 1, {refuse, nullptr, true, byte_type()}}};
    outcomes.at(team.rank()) = outcome_of(how, team, call);
    missive::barrier(team);
  });
  CHECK(outcomes == std::array{errc::invalid_argument, errc::invalid_argument});
}

TEST_CASE("an algorithm that throws leaves no receive behind") {
  const form how = GENERATE(form::blocking, form::nonblocking);
  const local_job job({});
  std::array<errc, 2> outcomes{};
  std::array<char, 2> targets{'a', 'a'};
  job.run([&](communicator& team) {
    const broadcast call{{&targets.at(team.rank()), 1, &byte_type()}, 0};
    try {
      outcomes.at(team.rank()) = outcome_of(how, team, call, throw_while_receiving);
    } catch (const std::bad_alloc&) {
      outcomes.at(team.rank()) = errc::out_of_memory;
    }
    missive::barrier(team);
    recipient abandoned = team.to(1 - team.rank(), 0);
    ++abandoned.label.context;
    request late;
    start_send(late, abandoned, make_buffer("b", 1));
    team.actor().wait(late);
    missive::barrier(team);
  });
  CHECK(outcomes == std::array{errc::out_of_memory, errc::out_of_memory});
  CHECK(targets == std::array{'a', 'a'});
}

TEST_CASE("an operation keeps its communicator") {
  const local_job job({});
  std::array<char, 2> values{'a', 'b'};
  std::vector<operation_ptr> pending;
  for (int rank = 0; rank < 2; ++rank) {
    const broadcast call{{&values.at(rank), 1, &byte_type()}, 1};
    pending.push_back(launch(form::persistent, *duplicate(job.world(rank)), call));
    CHECK(pending.back()->promise().is_done());
    pending.back()->start();
  }
  job.progress_until([&] { return pending[0]->promise().is_done(); });
  CHECK(values[0] == 'b');
}

TEST_CASE("the pool reuses a block, also one from a thread that has ended") {
  constexpr std::size_t bytes = 3'000'000;
  pool_free(pool_allocate(1), 1);
  void* foreign = nullptr;
  std::thread([&] { foreign = pool_allocate(bytes); }).join();
  pool_free(foreign, bytes);
  void* const again = pool_allocate(bytes + 1);
  CHECK(again == foreign);
  pool_free(again, bytes + 1);
}

} // namespace missive::test
