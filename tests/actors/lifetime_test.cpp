#include "tests/actors/cluster.hpp"

#include <latch>

namespace missive::test {
namespace {

using adder = caf::typed_actor<caf::replies_to<int>::with<int>>;

adder::behavior_type add(int amount) {
  return {[=](int value) { return value + amount; }};
}

caf::behavior counter(caf::stateful_actor<int>* self, std::string label) {
  return {[=](caf::get_atom) { return label + std::to_string(++self->state); }};
}

caf::error broken() {
  return caf::make_error(caf::sec::runtime_error, "broken on purpose");
}

void stillborn(caf::event_based_actor* self) {
  self->quit(broken());
}

void add_actor_types(caf::actor_system_config& config, int /*rank*/) {
  config.add_actor_type("adder", add).add_actor_type("counter", counter);
  config.add_actor_type("stillborn", stillborn);
}

/// Records exit messages, and does as it is told.
caf::behavior linker(caf::event_based_actor* self, std::vector<caf::error>* exits) {
  self->set_exit_handler([=](const caf::exit_msg& exit) { exits->push_back(exit.reason); });
  return {[=](caf::link_atom, const caf::actor& other) { self->link_to(other); },
          [=](caf::unlink_atom, const caf::actor& other) { self->unlink_from(other); },
          [=](caf::close_atom) { self->quit(broken()); }};
}

caf::error await_down(job& watcher, const caf::actor& watched) {
  caf::error reason = caf::sec::request_timeout;
  const caf::scoped_actor self(watcher.system());
  self->monitor(watched);
  self->receive(
      [&](const caf::down_msg& down) {
        CHECK(down.source == watched);
        reason = down.reason;
      },
      caf::after(patience) >> [] {});
  return reason;
}

} // namespace

TEST_CASE("typed and stateful actors are spawned on any rank", "[names]") {
  cluster ranks({.ranks = 3, .configure = add_actor_types});
  for (int rank = 0; rank < 3; ++rank) {
    const adder typed = value_or_throw(ranks[0].spawn_on<adder>(rank, "adder", 40));
    CHECK(ranks[0].rank_of(typed) == rank);
    CHECK(only<int>(ask(ranks[0], caf::actor_cast<caf::actor>(typed), 2)) == 42);
    const caf::actor stateful = value_or_throw(ranks[0].spawn_on(rank, "counter", "call "));
    ask(ranks[0], stateful, caf::get_atom::value);
    CHECK(only<std::string>(ask(ranks[0], stateful, caf::get_atom::value)) == "call 2");
  }
}

TEST_CASE("a spawn that fails says why", "[names]") {
  cluster ranks({.configure = add_actor_types});
  CHECK_THROWS_WITH(value_or_throw(ranks[0].spawn_on(1, "addre", 1)),
                    Contains("rank 1 has no actor type") && Contains("addre"));
  CHECK_THROWS_WITH(value_or_throw(ranks[0].spawn_on<adder>(1, "adder", "one")),
                    Contains("doesn't take the arguments") && Contains("one"));
  CHECK_THROWS_WITH(value_or_throw(ranks[0].spawn_on<adder>(1, "counter", "x")),
                    Contains("is a caf::actor, not a caf::typed_actor"));
  CHECK_THROWS_WITH(ranks[0].spawn_on(2, "adder", 1), Contains("no rank 2 in this job of 2"));
  CHECK_THROWS_WITH(ranks[0].rank_of(caf::actor{}), Contains("null"));
}

TEST_CASE("a name is found from every rank, for as long as its actor lives", "[names]") {
  cluster ranks({.ranks = 3});
  for (const std::string name : {"a", "b c", "", "\"d\"", "e"}) {
    const adder first = ranks[1].spawn(add, 1);
    REQUIRE_FALSE(ranks[1].publish(name, first));
    for (int rank = 0; rank < 3; ++rank)
      CHECK(value_or_throw(ranks[rank].lookup<adder>(name)) == first);
    CHECK_THROWS_WITH(value_or_throw(ranks[0].lookup(name)), Contains("not a caf::actor"));
    caf::anon_send_exit(first, caf::exit_reason::kill);
    ranks.settle();
    CHECK(ranks[2].lookup<adder>(name, 0ms).error() == caf::sec::remote_lookup_failed);
    CHECK_FALSE(ranks[2].publish(name, ranks[2].spawn(add, 2)));
  }
  CHECK_THAT(to_string(ranks[0].publish("e", ranks[0].spawn(add, 3))), Contains("is taken"));
  CHECK_THROWS_WITH(value_or_throw(ranks[0].lookup("nobody", 10ms)),
                    Contains("no actor is published as") && Contains("nobody"));
}

TEST_CASE("a lookup waits for its name", "[names]") {
  cluster ranks;
  auto found = std::async([&] { return ranks[0].lookup("late", patience); });
  std::this_thread::sleep_for(20ms);
  REQUIRE_FALSE(ranks[1].publish("late", ranks[1].spawn(mirror)));
  CHECK(ranks[0].rank_of(value_or_throw(found.get())) == 1);
}

TEST_CASE("a monitor learns why, and requests to the dead fail at once", "[lifetime]") {
  cluster ranks({.configure = add_actor_types});
  const caf::actor victim = ranks.spawn_remote(mirror);
  caf::anon_send_exit(victim, caf::exit_reason::user_shutdown);
  // The first is sent before this rank can know, and the second after.
  CHECK(only<caf::error>(ask(ranks[0], victim, 1)) == caf::sec::request_receiver_down);
  CHECK(await_down(ranks[0], victim) == caf::exit_reason::user_shutdown);
  CHECK(only<caf::error>(ask(ranks[0], victim, 1)) == caf::sec::request_receiver_down);

  for (int turn = 0; turn < 20; ++turn)
    CHECK_THAT(to_string(await_down(ranks[0], value_or_throw(ranks[0].spawn_on(1, "stillborn")))),
               Contains("broken on purpose"));
}

TEST_CASE("a link works both ways, once, until either side breaks it", "[lifetime]") {
  const int dying = GENERATE(0, 1);
  const int unlinking = GENERATE(-1, 0, 1);
  std::array<std::vector<caf::error>, 2> exits;
  cluster ranks;
  const std::array own{ranks[0].spawn(linker, &exits[0]), ranks[1].spawn(linker, &exits[1])};
  const std::array other{ranks.share(1, own[1], 0), ranks.share(0, own[0], 1)};
  caf::anon_send(own[0], caf::link_atom::value, other[0]);
  ranks.settle();
  if (unlinking >= 0)
    caf::anon_send(own[unlinking], caf::unlink_atom::value, other[unlinking]);
  ranks.settle();
  caf::anon_send(own[dying], caf::close_atom::value);
  ranks.settle();
  CHECK(exits[1 - dying] == std::vector<caf::error>(unlinking < 0 ? 1 : 0, broken()));
}

TEST_CASE("an actor that links and dies at once takes the other with it", "[lifetime]") {
  cluster ranks;
  const caf::actor other = ranks.spawn_remote(mirror);
  ranks[0].spawn([=](caf::event_based_actor* self) {
    self->link_to(other);
    self->quit(broken());
  });
  CHECK(await_down(ranks[0], other) == broken());
}

TEST_CASE("the job ends with live handles, rings of actors and waiting timers", "[lifetime]") {
  const auto witness = std::make_shared<int>();
  const auto holder = [](caf::stateful_actor<std::vector<caf::actor>>* self,
                         const std::shared_ptr<int>& kept) -> caf::behavior {
    self->set_down_handler([](const caf::down_msg&) { std::abort(); });
    return {[self, kept](const caf::actor& other) {
              self->state = {other, self};
              self->monitor(other);
              self->request(other, 60min, caf::get_atom::value).then([kept](int) {});
            },
            [self](caf::get_atom) { return self->make_response_promise<int>(); },
            caf::after(60min) >> [] {}};
  };
  caf::actor outliving_proxy;
  caf::actor outliving_actor;
  {
    cluster ranks({.ranks = 3, .threads = GENERATE(1, 3)});
    std::vector<caf::actor> ring;
    for (int rank = 0; rank < 3; ++rank)
      ring.push_back(ranks[rank].spawn(holder, witness));
    for (int rank = 0; rank < 3; ++rank)
      caf::anon_send(ring[rank], ranks.share((rank + 1) % 3, ring[(rank + 1) % 3], rank));
    const caf::actor detached = ranks.share(1, ranks[1].system().spawn<caf::detached>(mirror), 0);
    CHECK(only<int>(ask(ranks[0], detached, 3)) == 3);
    outliving_proxy = ranks.share(1, ring[1], 0);
    outliving_actor = ring[2];
  }
  CHECK(witness.use_count() == 1);
  caf::anon_send(outliving_proxy, 1);
  caf::anon_send(outliving_actor, 1);
}

TEST_CASE("timers work across ranks", "[scheduling]") {
  std::vector<int> order;
  std::promise<caf::error> timed_out;
  std::promise<void> idled;
  cluster ranks;
  const caf::actor sink = ranks.spawn_remote([&](caf::event_based_actor* self) -> caf::behavior {
    return {[&](int value) { order.push_back(value); },
            [self](caf::get_atom) { return self->make_response_promise<int>(); }};
  });
  ranks[0].spawn([&](caf::event_based_actor* self) {
    const auto now = self->clock().now();
    self->scheduled_send(sink, now + 1s, 3);
    self->scheduled_send(sink, now + 40ms, 1);
    self->scheduled_send(sink, now + 40ms, 2);
    self->request(sink, 5ms, caf::get_atom::value)
        .then([](int) {}, [&](const caf::error& problem) { timed_out.set_value(problem); });
  });
  ranks[0].spawn([&](caf::event_based_actor* self) -> caf::behavior {
    return {caf::after(5ms) >> [&, self] {
      idled.set_value();
      self->quit();
    }};
  });
  CHECK(await(timed_out) == caf::sec::request_timeout);
  await(idled);
  ranks.settle();
  CHECK(order == std::vector{1, 2, 3});
}

TEST_CASE("skipped messages wait for the behaviour that takes them", "[scheduling]") {
  std::vector<int> order;
  cluster ranks;
  const caf::actor late = ranks.spawn_remote([&](caf::event_based_actor* self) -> caf::behavior {
    self->set_default_handler(caf::skip);
    return {[&, self](caf::ok_atom) { self->become([&](int value) { order.push_back(value); }); }};
  });
  for (const int value : {1, 2}) {
    caf::anon_send(late, value);
    ranks.settle();
  }
  caf::anon_send(late, caf::ok_atom::value);
  caf::anon_send(late, 3);
  ranks.settle();
  CHECK(order == std::vector{1, 2, 3});
}

TEST_CASE("as many handlers run at once as there are threads", "[scheduling]") {
  const int threads = GENERATE(2, 5);
  std::atomic<int> inside = 0;
  cluster ranks({.threads = threads});
  std::vector<caf::actor> waiters;
  for (int index = 0; index < threads; ++index)
    waiters.push_back(ranks.spawn_remote([&]() -> caf::behavior {
      return {[&](int round) {
        ++inside;
        await([&] { return inside >= round * threads; });
      }};
    }));
  for (int round = 1; round <= 10; ++round) {
    // Now and then long enough for the workers to fall asleep.
    std::this_thread::sleep_for(round % 3 * 3ms);
    for (const caf::actor& each : waiters)
      caf::anon_send(each, round);
    ranks.settle();
    REQUIRE(inside == round * threads);
  }
}

TEST_CASE("an actor that a long handler makes ready runs on another thread", "[scheduling]") {
  cluster ranks({.ranks = 1, .threads = GENERATE(2, 4)});
  std::atomic<int> answered = 0;
  int seen = 0;
  const caf::actor helper =
      ranks[0].spawn([&]() -> caf::behavior { return {[&](int round) { answered = round; }}; });
  ranks[0].spawn([&](caf::event_based_actor* self) {
    for (int round = 1; round <= 20; ++round) {
      std::this_thread::sleep_for(round % 3 * 1500us);
      self->send(helper, round);
      await([&] { return answered == round; });
      ++seen;
    }
  });
  ranks.settle();
  CHECK(seen == 20);
}

TEST_CASE("a long handler doesn't stop its rank's communication", "[scheduling]") {
  std::latch released(1);
  std::atomic<int> received = 0;
  cluster ranks({.configure = add_actor_types});
  const caf::actor sink = ranks[0].spawn([&]() -> caf::behavior {
    return {[&](int) { ++received; }, [&](const actors::buffer<char>&) { ++received; }};
  });
  const caf::actor sink_from_afar = ranks.share(0, sink, 1);
  const caf::scoped_actor bystander(ranks[1].system());
  const caf::actor bystander_from_afar = ranks.share(1, caf::actor(bystander), 0);
  ranks[1].spawn([&](caf::event_based_actor* self) {
    self->send(sink_from_afar, actors::buffer<char>(3'000'000, 'x'));
    for (int count = 0; count < 10; ++count)
      self->send(sink_from_afar, count);
    released.wait();
  });

  CHECK_NOTHROW(await([&] { return received == 11; }));
  CHECK(ranks[0].spawn_on<adder>(1, "adder", 1).engaged());
  caf::anon_send(bystander_from_afar, actors::buffer<char>(3'000'000, 'y'));
  bystander->receive([](const actors::buffer<char>& data) { CHECK(data[2'999'999] == 'y'); },
                     caf::after(patience) >> [] { FAIL_CHECK("nothing arrived"); });
  released.count_down();
  ranks.settle();
}

} // namespace missive::test
