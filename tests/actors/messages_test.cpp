#include "tests/actors/cluster.hpp"

#include <bit>
#include <limits>
#include <numeric>

namespace missive::test {
namespace {

using actors::buffer;

struct sample {
  std::string name;
  std::vector<double> values;
  buffer<int> bulk;
  caf::actor owner;
};

template <class Inspector>
typename Inspector::result_type inspect(Inspector& visit, sample& self) {
  return visit(self.name, self.values, self.bulk, self.owner);
}

struct tree {
  std::vector<tree> branches;
};

template <class Inspector>
typename Inspector::result_type inspect(Inspector& visit, tree& self) {
  return visit(self.branches);
}

template <class T>
struct boxed {
  T value{};
};

template <class Inspector, class T>
typename Inspector::result_type inspect(Inspector& visit, boxed<T>& self) {
  return visit(self.value);
}

template <class T>
void check_bit_for_bit(job& asker, const caf::actor& echo) {
  using limits = std::numeric_limits<T>;
  const std::vector<T> values{limits::infinity(),   -limits::infinity(),     limits::quiet_NaN(),
                              -limits::quiet_NaN(), limits::signaling_NaN(), T{-0.0},
                              limits::denorm_min(), -limits::min() / 3,      limits::max()};
  // An x87 number has padding.
  const std::size_t width = limits::digits == 64 ? 10 : sizeof(T);
  for (const T& value : values) {
    const T alone = only<T>(ask(asker, echo, value));
    CHECK(std::memcmp(&alone, &value, width) == 0);
    const caf::message mixed = ask(asker, echo, std::string("with text"), value);
    REQUIRE(mixed.match_elements<std::string, T>());
    CHECK(std::memcmp(&mixed.get_as<T>(1), &value, width) == 0);
  }
  if constexpr (sizeof(T) <= 8) {
    const auto listed = only<std::vector<T>>(ask(asker, echo, values));
    CHECK(std::memcmp(listed.data(), values.data(), values.size() * sizeof(T)) == 0);
  }
}

buffer<int> counting(std::size_t size) {
  buffer<int> made(size);
  std::iota(made.writable().begin(), made.writable().end(), 7);
  return made;
}

} // namespace

TEST_CASE("vectors of each kind of byte need no name", "[messages]") {
  cluster ranks;
  const caf::actor echo = ranks.spawn_remote(mirror);
  const auto check = [&]<class T>(const std::vector<T>& values) {
    CHECK(only<std::vector<T>>(ask(ranks[0], echo, values)) == values);
  };
  check(std::vector<char>{'a', 'b'});
  check(std::vector<std::int8_t>{-1, 2});
  check(std::vector<std::uint8_t>{255, 2});
}

TEST_CASE("infinity, NaN, -0 and subnormals arrive bit for bit", "[messages]") {
  cluster ranks;
  const caf::actor echo = ranks.spawn_remote(mirror);
  check_bit_for_bit<float>(ranks[0], echo);
  check_bit_for_bit<double>(ranks[0], echo);
  check_bit_for_bit<long double>(ranks[0], echo);
}

TEST_CASE("a user's type travels with its buffer and its handle", "[messages]") {
  cluster ranks(
      {.configure = [](auto& config, int) { config.template add_message_type<sample>("sample"); }});
  const caf::actor echo = ranks.spawn_remote(mirror);
  const caf::actor owner = ranks[0].spawn(mirror);
  const sample sent{std::string("a\0b", 3), {1.5, -2}, counting(100'000), owner};
  const auto back = only<sample>(ask(ranks[0], echo, sent));
  CHECK(back.name == sent.name);
  CHECK(back.values == sent.values);
  CHECK(std::ranges::equal(back.bulk, sent.bulk));
  CHECK(back.owner == owner);
}

TEST_CASE("messages of all sizes keep their order", "[messages]") {
  const auto transport =
      GENERATE(carrier::shared_memory, carrier::tiny_shared_memory, carrier::seeded);
  std::vector<std::size_t> sizes;
  for (std::size_t size = 0; size < 300'000; size += size / 3 + 1)
    sizes.insert(sizes.end(), {size, 1, size + 1});
  std::vector<std::size_t> seen;
  cluster ranks({.transport = transport});
  const caf::actor sink = ranks.spawn_remote([&]() -> caf::behavior {
    return {[&](const buffer<int>& data) {
              seen.push_back(std::ranges::equal(data, counting(data.size())) ? data.size() : 0);
            },
            [&](const std::string& text) {
              seen.push_back(static_cast<std::size_t>(std::ranges::count(text, 'x')));
            }};
  });
  ranks[0].spawn([&](caf::event_based_actor* self) {
    for (std::size_t index = 0; index < sizes.size(); ++index) {
      if (index % 2 == 0)
        self->send(sink, counting(sizes[index]));
      else
        self->send(sink, std::string(sizes[index], 'x'));
    }
  });
  ranks.settle();
  CHECK(seen == sizes);
}

TEST_CASE("writing to a buffer doesn't change the copy that was sent", "[messages]") {
  cluster ranks;
  std::promise<buffer<int>> arrived;
  const caf::actor sink = ranks.spawn_remote([&]() -> caf::behavior {
    return {[&](const buffer<int>& data) { arrived.set_value(data); }};
  });
  buffer<int> data = counting(1'000'000);
  caf::anon_send(sink, data);
  std::ranges::fill(data.writable(), 0);
  CHECK(std::ranges::equal(await(arrived), counting(1'000'000)));
  CHECK_THROWS_WITH(buffer<int>(SIZE_MAX / 2), Contains("too large"));
}

TEST_CASE("more pairs of actors than there are routes", "[messages]") {
  cluster ranks;
  std::atomic<int> right = 0;
  std::vector<caf::actor> adders;
  for (int amount = 0; amount < 30; ++amount)
    adders.push_back(ranks.spawn_remote(
        [=]() -> caf::behavior { return {[=](int value) { return value + amount; }}; }));
  for (int value = 0; value < 3000; value += 100)
    ranks[0].spawn([&, value](caf::event_based_actor* self) {
      for (int turn = 0; turn < 60; ++turn)
        self->request(adders[turn % 30], patience, value).then([&, value, turn](int sum) {
          right += sum == value + turn % 30 ? 1 : 0;
        });
    });
  ranks.settle();
  CHECK(right == 30 * 60);
}

TEST_CASE("a request is delegated, or composed, through a third rank", "[messages]") {
  cluster ranks({.ranks = 3});
  const caf::actor doubler =
      ranks[2].spawn([]() -> caf::behavior { return {[](int value) { return 2 * value; }}; });
  const caf::actor front = ranks.spawn_remote(
      [](caf::event_based_actor* self, const caf::actor& next) -> caf::behavior {
        return {[=](int value) { return self->delegate(next, value + 1); }};
      },
      ranks.share(2, doubler, 1));
  CHECK(only<int>(ask(ranks[0], front, 20)) == 42);
  CHECK(only<int>(ask(ranks[0], front * ranks.share(2, doubler, 0), 5)) == 22);
}

TEST_CASE("a stream flows to another rank", "[messages]") {
  cluster ranks;
  std::promise<long> total;
  const caf::actor sink = ranks.spawn_remote([&](caf::event_based_actor* self) -> caf::behavior {
    return {[&, self](caf::stream<caf::atom_value> input) {
      return self->make_sink(
          input, [](long& count) { count = 0; }, [](long& count, caf::atom_value) { ++count; },
          [&](long& count, const caf::error&) { total.set_value(count); });
    }};
  });
  ranks[0].spawn([=](caf::event_based_actor* self) {
    self->make_source(
        sink, [](int& made) { made = 0; },
        [](int& made, caf::downstream<caf::atom_value>& out, std::size_t wanted) {
          for (; wanted > 0 && made < 500; --wanted, ++made)
            out.push(caf::atom("item"));
        },
        [](const int& made) { return made == 500; });
  });
  CHECK(await(total) == 500);
}

TEST_CASE("a type that a rank doesn't know gives an error that names it", "[messages]") {
  cluster ranks({.configure = [](auto& config, int rank) {
    if (rank == 0)
      config.template add_message_type<boxed<int>>("only_on_zero");
  }});
  const caf::actor echo = ranks.spawn_remote(mirror);
  CHECK_THAT(error_text(ask(ranks[0], echo, boxed<char>{})),
             Contains("unknown_type") && Contains("boxed<char>") && Contains("add_message_type"));
  CHECK_THAT(error_text(ask(ranks[0], echo, boxed<int>{}, counting(50'000))),
             Contains("unknown_type") && Contains("only_on_zero"));

  CHECK_THAT(error_text(ask(ranks[0], echo, 1, caf::make_message(boxed<char>{}))),
             Contains("boxed<char>"));
  CHECK_THAT(error_text(ask(ranks[0], echo, 1, caf::make_message(2, boxed<int>{}))),
             Contains("unknown_type") && Contains("only_on_zero"));

  const caf::actor careless =
      ranks.spawn_remote([]() -> caf::behavior { return {[](int) { return boxed<char>{}; }}; });
  CHECK_THAT(error_text(ask(ranks[0], careless, 1)), Contains("boxed<char>"));

  const caf::scoped_actor self(ranks[0].system());
  self->send(echo, boxed<int>{});
  self->receive([](const caf::error& problem) { CHECK(problem == caf::sec::unknown_type); },
                caf::after(patience) >> [] { FAIL("the sender wasn't told"); });
  CHECK(only<int>(ask(ranks[0], echo, 5)) == 5);
}

TEST_CASE("ranks that read a type differently get an error that names it", "[messages]") {
  cluster ranks({.configure = [](auto& config, int rank) {
    config.template add_message_type<boxed<int>>(rank == 0 ? "grows" : "shrinks");
    config.template add_message_type<boxed<double>>(rank == 0 ? "shrinks" : "grows");
    if (rank == 0)
      config.template add_message_type<boxed<unsigned>>("text");
    else
      config.template add_message_type<boxed<std::string>>("text");
  }});
  const caf::actor echo = ranks.spawn_remote(mirror);
  CHECK_THAT(error_text(ask(ranks[0], echo, boxed<int>{})),
             Contains("truncated") && Contains("(grows) from rank 0"));
  CHECK_THAT(error_text(ask(ranks[0], echo, boxed<double>{})),
             Contains("4 bytes more") && Contains("shrinks"));
  CHECK_THAT(error_text(ask(ranks[0], echo, boxed<unsigned>{4'000'000'000})),
             Contains("truncated"));
  CHECK(only<int>(ask(ranks[0], echo, 5)) == 5);
}

TEST_CASE("the limits of size and nesting", "[messages]") {
  cluster ranks(
      {.configure = [](auto& config, int) { config.template add_message_type<tree>("tree"); }});
  const caf::actor measurer = ranks.spawn_remote([]() -> caf::behavior {
    return {[](const std::string& text) { return text.size(); },
            [](int, const caf::message&) { return true; }, [](const tree&) { return true; }};
  });
  const auto ask_for = [&](caf::message question) {
    return ask(ranks[0], measurer, std::as_const(question));
  };

  // The request's number and the string's length take 8 bytes.
  constexpr std::size_t longest = (256 << 20) - 8;
  CHECK(only<std::size_t>(ask_for(caf::make_message(std::string(longest, 'x')))) == longest);
  CHECK_THAT(error_text(ask_for(caf::make_message(std::string(longest + 1, 'x')))),
             Contains("more than 256 MiB"));

  caf::message nested = caf::make_message(0);
  for (int level = 0; level < 64; ++level)
    nested = caf::make_message(level, nested);
  CHECK(only<bool>(ask_for(nested)));
  CHECK_THAT(error_text(ask_for(caf::make_message(0, nested))), Contains("more than 64 messages"));

  const auto chain = [](int depth) {
    tree root;
    for (tree* tip = &root; depth > 0; --depth)
      tip = &tip->branches.emplace_back();
    return caf::make_message(std::move(root));
  };
  CHECK(only<bool>(ask_for(chain(64))));
  CHECK_THAT(error_text(ask_for(chain(5000))), Contains("too deeply"));
}

} // namespace missive::test
