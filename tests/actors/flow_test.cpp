#include "tests/actors/cluster.hpp"

#include <random>

namespace missive::test {
namespace {

using actors::mailbox;
using bytes = actors::buffer<char>;
using numbers = actors::buffer<int>;

constexpr long window = 4 << 20;
constexpr long piece = 100'000;
/// Several windows' worth of pieces.
constexpr int flood = 300;

/// Counts pieces, and notes the most that were ever on their way.
struct gauge {
  void send(caf::event_based_actor* self, const caf::actor& receiver) {
    const bytes data(piece, 'x');
    for (int count = 0; count < flood; ++count) {
      self->send(receiver, data);
      most = std::max(most, ++sent - received);
    }
  }

  long sent = 0;
  long most = 0;
  std::atomic<long> received = 0;
};

caf::behavior slow_sink(caf::event_based_actor* /*self*/, gauge* pieces) {
  return {[=](const bytes&) {
    std::this_thread::sleep_for(200us);
    ++pieces->received;
  }};
}

/// Floods whomever it is told to, in one handler, and counts what it gets.
caf::behavior flooder(caf::event_based_actor* self, gauge* pieces) {
  return {[=](const caf::actor& receiver) { pieces->send(self, receiver); },
          [=](const bytes&) { ++pieces->received; }};
}

/// A piece of work that makes more, on ranks and in ways that its seed decides.
struct spark {
  std::uint32_t seed;
  std::uint32_t depth;

  template <class Visitor>
  void for_each_child(Visitor visit) const {
    std::minstd_rand random(seed);
    for (auto children = depth == 0 ? 0 : 1 + random() % 4 / 3; children > 0; --children)
      visit(spark{static_cast<std::uint32_t>(random() ^ depth), depth - 1});
  }

  [[nodiscard]] int descendants() const {
    int count = 1;
    for_each_child([&](const spark& child) { count += child.descendants(); });
    return count;
  }
};

} // namespace

TEST_CASE("every thread's values arrive in order, with their source", "[mailboxes]") {
  struct entry {
    int thread;
    int number;
  };
  constexpr int values = 20'000;
  std::atomic<int> in_order = 0;
  cluster ranks({.ranks = 3, .threads = GENERATE(1, 3)});
  ranks.on_all([&](job& own) {
    std::map<std::pair<int, int>, int> next;
    mailbox<entry> entries(own, [&](int source, entry value) {
      in_order += next[{source, value.thread}]++ == value.number ? 1 : 0;
    });
    const auto send_all = [&](int thread) {
      for (int number = 0; number < values; ++number)
        for (int rank = 0; rank < own.size(); ++rank)
          entries.send(rank, {thread, number});
    };
    const std::jthread other(send_all, 1);
    send_all(0);
  });
  CHECK(in_order == 3 * 3 * 2 * values);
}

TEST_CASE("values may be large, or need serialising", "[mailboxes]") {
  using large = std::array<char, 20'000>;
  const std::vector<std::string> texts{"", "short", std::string(100'000, 'x'), "after"};
  std::vector<std::string> seen;
  int whole = 0;
  cluster ranks;
  ranks.on_all([&](job& own) {
    mailbox<std::string> words(own, [&](std::string text) { seen.push_back(std::move(text)); });
    mailbox<large> blocks(own, [&](const large& block) { whole += block.back(); });
    if (own.rank() != 0)
      return;
    for (const std::string& text : texts) {
      words.send(1, text);
      large block{};
      block.back() = 1;
      blocks.send(1, block);
    }
  });
  CHECK(seen == texts);
  CHECK(whole == 4);
}

TEST_CASE("a batch never waits for a later send", "[mailboxes]") {
  std::atomic<int> received = 0;
  cluster ranks;
  ranks.on_all([&](job& own) {
    mailbox<int> values(own, [&](int) { ++received; });
    if (own.rank() != 0)
      return;
    const auto send_and_await = [&](int count) {
      const int expected = received + count;
      for (int value = 0; value < count; ++value)
        values.send(1, value);
      await([&] { return received == expected; });
    };
    for (int round = 0; round < 30; ++round) {
      send_and_await(1 + round % 4);
      std::this_thread::sleep_for(round * 100us);
    }
    own.spawn([=] { send_and_await(5); });
    await([&] { return received == 78; });
  });
  CHECK(received == 78);
}

TEST_CASE("mistakes with mailboxes are named", "[mailboxes]") {
  cluster ranks;
  std::array<std::string, 2> errors;
  const auto record_errors = [&](const std::function<void(job&)>& body) {
    ranks.on_all([&](job& own) {
      try {
        body(own);
      } catch (const std::runtime_error& problem) {
        errors[own.rank()] = problem.what();
      }
    });
  };
  SECTION("a rank that isn't there") {
    record_errors([](job& own) { mailbox<int>(own, [](int) {}).send(own.rank() * 3 - 1, 0); });
    CHECK_THAT(errors[0], Contains("no rank -1 in this job of 2"));
    CHECK_THAT(errors[1], Contains("no rank 2 in this job of 2"));
  }
  SECTION("different types") {
    record_errors([](job& own) {
      if (own.rank() == 0)
        const mailbox<int> whole(own, [](int) {});
      else
        const mailbox<float> real(own, [](float) {});
    });
    CHECK_THAT(errors[0], Contains("out of step") && Contains("mailbox<int>"));
    CHECK_THAT(errors[1], Contains("out of step") && Contains("mailbox<float>"));
  }
  SECTION("waiting in a handler") {
    ranks[0].spawn([&] {
      try {
        ranks[0].wait_for_quiescence();
      } catch (const std::runtime_error& problem) {
        errors[0] = problem.what();
      }
    });
    ranks.settle();
    CHECK_THAT(errors[0], Contains("can't be in a handler"));
  }
}

TEST_CASE("quiescence is never declared early", "[quiescence]") {
  constexpr int rounds = 6;
  const std::uint32_t seed = GENERATE(range(1U, 25U));
  CAPTURE(seed);
  const int size = 2 + static_cast<int>(seed % 3);
  const auto root = [&](int round) { return spark{seed * 7919 + round * 104'729, 14}; };
  std::atomic<int> handled = 0;
  std::vector<std::array<int, rounds>> seen(size);

  cluster ranks({.ranks = size,
                 .threads = seed % 4 == 0 ? 3 : 1,
                 .transport = seed % 5 == 0 ? carrier::tiny_shared_memory : carrier::seeded,
                 .seed = seed});
  ranks.on_all([&](job& own) {
    std::vector<caf::actor> relays;
    std::function<void(spark)> handle;
    mailbox<spark> sparks(own, [&](spark each) { handle(each); });
    handle = [&](spark parent) {
      if (parent.seed % 7 == 0)
        std::this_thread::sleep_for(300us);
      parent.for_each_child([&](spark child) {
        const int rank = static_cast<int>(child.seed / 16 % size);
        const caf::message content = caf::make_message(
            child.seed, child.depth, bytes(child.seed % 11 == 0 ? 20'000 : 0, 'x'));
        if (child.seed % 3 == 0)
          sparks.send(rank, child);
        else if (child.seed % 3 == 1)
          caf::anon_send(relays[rank], content);
        else
          own.spawn([=, &relays](caf::event_based_actor* self) {
            self->delayed_send(relays[rank], child.seed % 1000 * 1us, content);
          });
      });
      ++handled;
    };
    own.publish(std::to_string(own.rank()), own.spawn([&]() -> caf::behavior {
      return {
          [&](std::uint32_t child, std::uint32_t depth, const bytes&) { handle({child, depth}); }};
    }));
    for (int rank = 0; rank < size; ++rank)
      relays.push_back(value_or_throw(own.lookup(std::to_string(rank), patience)));

    for (int round = 0; round < rounds; ++round) {
      own.wait_for_quiescence();
      if (round % size == own.rank())
        sparks.send(0, root(round));
      own.wait_for_quiescence();
      seen[own.rank()][round] = handled;
    }
  });

  std::array<int, rounds> expected{};
  for (int round = 0, total = 0; round < rounds; ++round)
    expected[round] = total += root(round).descendants();
  CHECK(seen == std::vector(size, expected));
}

TEST_CASE("a delayed message for an actor that has ended is no work", "[quiescence]") {
  cluster ranks;
  const caf::actor remote = ranks.spawn_remote(mirror);
  const caf::actor local = ranks[0].spawn([=](caf::event_based_actor* self) {
    self->delayed_send(remote, 1h, 1);
    self->delayed_send(self, 1h, 1);
    self->send_exit(remote, caf::exit_reason::kill);
  });
  ranks.settle();
  CHECK(only<caf::error>(ask(ranks[0], remote, 1)) == caf::sec::request_receiver_down);
}

TEST_CASE("fast senders stay a window ahead, also against each other", "[pressure]") {
  std::array<gauge, 2> pieces;
  cluster ranks({.threads = GENERATE(1, 3)});
  const int senders = GENERATE(1, 2);
  std::vector<caf::actor> sinks;
  for (int rank = 0; rank < senders; ++rank)
    sinks.push_back(ranks.share(1 - rank, ranks[1 - rank].spawn(slow_sink, &pieces[rank]), rank));
  for (int rank = 0; rank < senders; ++rank)
    ranks[rank].spawn(
        [&, rank](caf::event_based_actor* self) { pieces[rank].send(self, sinks[rank]); });
  ranks.settle();
  for (int rank = 0; rank < senders; ++rank) {
    CHECK(pieces[rank].received == flood);
    CHECK(pieces[rank].most <= window / piece + 2);
  }
}

TEST_CASE("a slow mailbox holds up its sender, on its own rank too", "[pressure]") {
  constexpr long values = 3 * window / sizeof(long);
  const int destination = GENERATE(0, 1);
  std::atomic<long> received = 0;
  long most = 0;
  cluster ranks;
  ranks.on_all([&](job& own) {
    mailbox<long> slow(own, [&](long value) {
      if (value % 100'000 == 0)
        std::this_thread::sleep_for(20ms);
      received.store(value + 1, std::memory_order_relaxed);
    });
    for (long value = 0; own.rank() == 0 && value < values; ++value) {
      slow.send(destination, value);
      most = std::max(most, value - received.load(std::memory_order_relaxed));
    }
  });
  CHECK(received == values);
  CHECK(most * long{sizeof(long)} <= window + 20'000);
}

TEST_CASE("actors that flood each other in a ring don't deadlock", "[pressure]") {
  const int size = GENERATE(2, 3);
  std::deque<gauge> pieces(size);
  cluster ranks({.ranks = size, .threads = GENERATE(1, 2)});
  std::vector<caf::actor> ring;
  std::vector<caf::actor> next;
  for (int rank = 0; rank < size; ++rank)
    ring.push_back(ranks[rank].spawn(flooder, &pieces[rank]));
  for (int rank = 0; rank < size; ++rank)
    next.push_back(ranks.share((rank + 1) % size, ring[(rank + 1) % size], rank));
  for (int rank = 0; rank < size; ++rank)
    caf::anon_send(ring[rank], next[rank]);
  ranks.settle();
  for (const gauge& each : pieces)
    CHECK(each.received == flood);
}

TEST_CASE("nor do scoped actors, or mailbox handlers", "[pressure]") {
  std::atomic<long> received = 0;
  cluster ranks;
  ranks.on_all([&](job& own) {
    const caf::scoped_actor self(own.system());
    own.publish(std::to_string(own.rank()), caf::actor(self));
    const caf::actor other = value_or_throw(own.lookup(std::to_string(1 - own.rank()), patience));
    for (int count = 0; count < flood; ++count)
      self->send(other, bytes(piece, 'x'));
    for (int count = 0; count < flood; ++count)
      self->receive([&](const bytes&) { ++received; });

    using block = std::array<long, 1000>;
    mailbox<block> blocks(own, [&](const block& value) {
      ++received;
      for (long count = 0; count < value[0]; ++count)
        blocks.send(static_cast<int>(count % 2), {});
    });
    blocks.send(own.rank(), {4000});
  });
  CHECK(received == 2 * (flood + 4001));
}

TEST_CASE("a receiver that skips, or dies, doesn't hold its sender for ever", "[pressure]") {
  gauge pieces;
  cluster ranks;
  const bool dies = GENERATE(false, true);
  const caf::actor picky = ranks.spawn_remote([&](caf::event_based_actor* self) -> caf::behavior {
    self->set_default_handler(caf::skip);
    return {[&, self](caf::ok_atom) { self->become([&](const bytes&) { ++pieces.received; }); },
            [self](caf::close_atom) {
              std::this_thread::sleep_for(30ms);
              self->quit();
            }};
  });
  ranks[0].spawn([&](caf::event_based_actor* self) {
    if (dies)
      self->send(picky, caf::close_atom::value);
    pieces.send(self, picky);
    self->send(picky, caf::ok_atom::value);
  });
  ranks.settle();
  CHECK(pieces.sent == flood);
  CHECK(pieces.received == (dies ? 0 : flood));
}

TEST_CASE("a collective's result arrives as a message", "[collectives]") {
  using namespace actors;
  const int size = GENERATE(1, 4);
  cluster ranks({.ranks = size, .transport = GENERATE(carrier::shared_memory, carrier::seeded)});
  std::vector<std::vector<caf::message>> results(size);
  ranks.on_all([&](job& own) {
    const caf::actor asker = own.spawn([&](caf::event_based_actor* self) -> caf::behavior {
      const int rank = own.rank();
      self->send(own.collectives(), sum_atom::value, numbers(30'000, rank + 1));
      self->send(own.collectives(), max_atom::value, 0.5 * rank);
      self->send(own.collectives(), min_atom::value, long{-rank});
      self->send(own.collectives(), product_atom::value, 2U);
      self->send(own.collectives(), barrier_atom::value);
      self->send(own.collectives(), broadcast_atom::value, size - 1,
                 rank == size - 1 ? numbers{4, 5, 6} : numbers{});
      self->send(own.collectives(), gather_atom::value, numbers(rank, rank));
      self->set_default_handler([&](caf::scheduled_actor*, caf::message_view& answer) {
        results[own.rank()].push_back(answer.move_content_to_message());
        return caf::result<caf::message>(caf::delegated<caf::message>{});
      });
      return {[](caf::ok_atom) {}};
    });
    own.wait_for_quiescence();
  });
  for (const std::vector<caf::message>& result : results) {
    REQUIRE(result.size() == 7);
    REQUIRE(result[0].match_elements<sum_atom, numbers>());
    CHECK(std::ranges::equal(result[0].get_as<numbers>(1), numbers(30'000, size * (size + 1) / 2)));
    REQUIRE(result[1].match_elements<max_atom, double>());
    CHECK(result[1].get_as<double>(1) == 0.5 * (size - 1));
    CHECK(only<long>(result[2].drop(1)) == 1 - size);
    CHECK(only<unsigned>(result[3].drop(1)) == 1U << size);
    CHECK(result[4].match_elements<barrier_atom>());
    CHECK(std::ranges::equal(only<numbers>(result[5].drop(1)), numbers{4, 5, 6}));
    CHECK(std::ranges::equal(only<numbers>(result[6].drop(1)),
                             size == 1 ? numbers{} : numbers{1, 2, 2, 3, 3, 3}));
  }
}

TEST_CASE("ranks that disagree on a collective all get an error", "[collectives]") {
  using namespace actors;
  cluster ranks;
  const auto errors_of = [&](const std::array<caf::message, 2>& questions) {
    std::array<std::string, 2> errors;
    ranks.on_all([&](job& own) {
      errors[own.rank()] = error_text(ask(own, own.collectives(), questions[own.rank()]));
    });
    return errors;
  };
  const caf::message sum = caf::make_message(sum_atom::value, numbers{1, 2});
  for (const std::string& text : errors_of({sum, caf::make_message(sum_atom::value, numbers{1})}))
    CHECK_THAT(text, Contains("sum of 2 int32") && Contains("sum of 1 int32"));
  const auto errors = errors_of({sum, caf::make_message(broadcast_atom::value, 2, numbers{})});
  CHECK_THAT(errors[0], Contains("rank 1 for something that isn't a collective"));
  CHECK_THAT(errors[1], Contains("is not a collective in a job of 2"));
}

} // namespace missive::test
