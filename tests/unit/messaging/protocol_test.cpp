// Credit, direct copies, deep matching and sleeping.

#include "runtime/messaging.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/local_job.hpp"

#include <algorithm>
#include <deque>
#include <numeric>
#include <random>
#include <span>

namespace missive::test {
namespace {

template <class T>
buffer bytes_of(T& value) {
  return make_buffer(&value, sizeof value);
}

std::size_t count_done(const std::deque<request>& requests) {
  return std::ranges::count_if(requests, &request::is_done);
}

void settle(const local_job& job) {
  int rounds = 0;
  job.progress_until([&] { return ++rounds == 3000; });
}

TEST_CASE("a sender without credit waits, but its envelopes still arrive") {
  job_options options{.transport = GENERATE(carrier::shared_memory, carrier::seeded)};
  options.tuning.unmatched_limit = 10'000;
  const local_job job(options);
  constexpr int messages = 500;
  using kilobyte = std::array<int, 256>;

  std::vector<kilobyte> sent(messages);
  std::deque<request> sends(messages);
  for (int tag = 0; tag < messages; ++tag) {
    sent[tag].fill(tag);
    start_send(sends[tag], job.world(0).to(1, tag), bytes_of(sent[tag]));
  }
  settle(job);
  CHECK(count_done(sends) > 0);
  CHECK(count_done(sends) * sizeof(kilobyte) <= 10'000);

  for (int tag = messages - 1; tag >= 0; --tag) {
    kilobyte received{};
    request receive;
    start_receive(receive, job.world(1).from(0, tag), bytes_of(received));
    job.progress_until([&] { return receive.is_done(); });
    REQUIRE((received == sent[tag]));
  }
  settle(job);
  CHECK(count_done(sends) == messages);
  CHECK(try_send(job.world(0).to(1, 0), make_buffer(sent.data(), 8)));
}

TEST_CASE("a synchronous send finishes only once it is received") {
  const local_job job({});
  std::vector<char> data(GENERATE(0, 8, 50'000, 500'000));
  request send;
  start_send(send, job.world(0).to(1, 0), make_buffer(data.data(), data.size()),
             send_mode::synchronous);
  settle(job);
  const auto found = try_probe(job.actor(1), job.world(1).from(0, 0), probe_mode::claim);
  REQUIRE(found);
  settle(job);
  CHECK_FALSE(send.is_done());

  std::vector<char> received(found->bytes);
  request receive;
  start_receive(receive, *found->claimed, make_buffer(received.data(), received.size()));
  settle(job);
  CHECK(send.is_done());
  CHECK(receive.bytes == data.size());
}

TEST_CASE("thousands of pending receives each get their own message") {
  const local_job job({});
  constexpr int messages = 5000;
  std::vector<int> tags(messages);
  std::iota(tags.begin(), tags.end(), 0);
  std::vector<int> received(messages, -1);
  std::deque<request> receives(messages);
  std::deque<request> sends(messages);
  for (const int tag : tags)
    start_receive(receives[tag], job.world(1).from(tag % 2 == 0 ? any_source : 0, tag),
                  bytes_of(received[tag]));
  std::ranges::shuffle(tags, std::mt19937(1));
  for (int& tag : tags)
    start_send(sends[tag], job.world(0).to(1, tag), bytes_of(tag));
  job.progress_until([&] { return receives[tags.back()].is_done(); });
  std::ranges::sort(tags);
  CHECK(received == tags);
}

TEST_CASE("among thousands of held messages, each pattern finds the oldest that it accepts") {
  const local_job job({.ranks = 3});
  constexpr int each = 1500;
  std::deque<request> sends;
  std::deque<int> numbers;
  struct held {
    envelope label;
    int number;
  };
  std::vector<held> expected;
  // One sender at a time, so that the order of arrival is known.
  const auto send_many = [&](int source) {
    for (int index = 0; index < each; ++index) {
      const int tag = index / 2;
      int& number = numbers.emplace_back(static_cast<int>(numbers.size()));
      start_send(sends.emplace_back(), job.world(source).to(0, tag), bytes_of(number));
      expected.push_back({job.world(0).from(source, tag).label, number});
    }
    settle(job);
  };
  send_many(1);
  send_many(2);
  for (std::mt19937 random(1); !expected.empty();) {
    if (expected.size() == each && numbers.size() < std::size_t{3} * each)
      send_many(1);
    const envelope chosen = expected[random() % expected.size()].label;
    const selector pattern = job.world(0).from(random() % 2 == 0 ? any_source : chosen.source,
                                               random() % 3 == 0 ? any_tag : chosen.tag);
    const auto oldest = std::ranges::find_if(
        expected, [&](const held& message) { return pattern.label.accepts(message.label); });
    int received = -1;
    request receive;
    start_receive(receive, pattern, bytes_of(received));
    job.progress_until([&] { return receive.is_done(); });
    REQUIRE(received == oldest->number);
    expected.erase(oldest);
  }
}

/// Each rank echoes what it gets, from and into a shared buffer or an ordinary one.
bool echo(communicator& world, std::size_t bytes, bool shared) {
  shared_heap& heap = *world.actor().heap();
  std::vector<std::uint8_t> ordinary(bytes);
  // Not at the block's start.
  auto* const block = static_cast<std::uint8_t*>(heap.allocate_buffer(bytes + 3));
  const std::span memory = shared ? std::span(block + 3, bytes) : std::span(ordinary);
  const auto expected = [&](std::size_t index, int turn) { return (index + turn) % 251; };
  bool intact = true;
  for (int turn = 0; turn < 4; ++turn) {
    request promise;
    if (turn % 2 == world.rank()) {
      for (std::size_t index = 0; index < bytes; ++index)
        memory[index] = expected(index, turn);
      start_send(promise, world.to(1 - world.rank(), 0), make_buffer(memory.data(), bytes));
    } else {
      start_receive(promise, world.from(1 - world.rank(), 0), make_buffer(memory.data(), bytes));
    }
    world.actor().wait(promise);
    for (std::size_t index = 0; index < bytes; ++index)
      intact &= memory[index] == expected(index, turn);
  }
  return heap.free_buffer(block) && intact;
}

TEST_CASE("large messages arrive from and into every kind of memory") {
  const int way = GENERATE(range(0, 5));
  job_options options{.transport = way < 4 ? carrier::shared_memory : carrier::tcp};
  // Small channels make the kernel copy, where it may.
  options.tuning.channel_bytes = way % 2 == 0 ? 16384 : 0;
  options.tuning.kernel_copy = way / 2 % 2;
  // Ranks sleep at every wait, so that every step has to wake its peer.
  options.tuning.spin_microseconds = 0;
  std::atomic<int> damaged = 0;
  local_job(options).run([&](communicator& world) {
    for (const std::size_t bytes : {17'001, 140'003, 300'007, 8'400'001})
      for (int shared_ranks = 0; shared_ranks < 4; ++shared_ranks)
        damaged += !echo(world, bytes, (shared_ranks >> world.rank() & 1) != 0);
  });
  CHECK(damaged == 0);
}

} // namespace
} // namespace missive::test
