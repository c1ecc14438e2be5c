// What every transport promises, checked on each of them.

#include "tests/support/catch.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/local_job.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <random>

namespace missive::test {
namespace {

struct recorded_frame {
  std::uint8_t kind;
  frame_header header;
  std::vector<std::byte> payload;

  bool operator==(const recorded_frame&) const = default;
};

/// One shard of a rank, which records what it is sent.
class station final : channel_listener {
public:
  struct line final : frame_sink {
    bool on_frame(std::uint8_t kind, frame_header header, const std::byte* payload,
                  std::size_t size) override {
      received.push_back({kind, header, {payload, payload + size}});
      return wants_more;
    }

    channel* wire = nullptr;
    std::deque<recorded_frame> received;
    bool wants_more = true;
  };

  static constexpr unsigned shard = 3;

  explicit station(std::unique_ptr<transport> carrier)
      : transport_(std::move(carrier)), endpoint_(transport_->open(shard, *this)) {}

  line& with(peer_id peer) {
    if (!lines_.contains(peer))
      endpoint_->connect(peer);
    return lines_.at(peer);
  }

  bool try_send(peer_id peer, const recorded_frame& outgoing) {
    channel& wire = *with(peer).wire;
    std::byte* const payload = wire.reserve(outgoing.payload.size());
    if (payload == nullptr)
      return false;
    std::ranges::copy(outgoing.payload, payload);
    wire.commit(outgoing.kind, outgoing.payload.size(), outgoing.header);
    return true;
  }

  /// Waits until the channel takes it.
  void send(peer_id peer, const recorded_frame& outgoing) {
    REQUIRE(eventually([&] { return try_send(peer, outgoing) || (poll(), false); }));
  }

  /// Opening a channel may take both ends.
  void await_frames(std::deque<station>& all, peer_id peer, std::size_t count) {
    REQUIRE(eventually([&] {
      if (count == 1)
        all[peer].poll();
      poll();
      return lines_.contains(peer) && with(peer).received.size() >= count;
    }));
  }

  void poll(int times = 1) {
    while (times-- > 0)
      endpoint_->poll();
  }

  void arm() {
    REQUIRE(eventually([&] {
      endpoint_->arm();
      poll(100);
      return endpoint_->is_armed() && !is_rung();
    }));
  }

  [[nodiscard]] bool is_rung() const { return transport_->bell().rung() == only_shard(shard); }

private:
  void on_channel(peer_id peer, channel& opened) override {
    REQUIRE_FALSE(lines_.contains(peer));
    lines_[peer].wire = &opened;
    opened.sink = &lines_[peer];
  }

  std::unique_ptr<transport> transport_;
  std::unique_ptr<endpoint> endpoint_;
  std::map<peer_id, line> lines_;
};

std::deque<station> stations_on_each_transport(int ranks, std::uint64_t seed = 1) {
  const auto kind = GENERATE(from_range(every_carrier()));
  std::deque<station> stations;
  for (auto& carrier : make_transports({.ranks = ranks, .transport = kind, .seed = seed}))
    stations.emplace_back(std::move(carrier));
  return stations;
}

recorded_frame random_frame(std::mt19937_64& random, std::size_t max_payload) {
  const std::size_t limit = random() % 50 == 0 ? max_payload : random() % 2 == 0 ? 64 : 14;
  recorded_frame result{static_cast<std::uint8_t>(random()), {random(), random()}, {}};
  result.payload.resize(random() % (limit + 1), static_cast<std::byte>(random()));
  return result;
}

TEST_CASE("frames arrive whole and in order") {
  const std::uint64_t seed = GENERATE(range(1, 4));
  constexpr peer_id ranks = 3;
  auto stations = stations_on_each_transport(ranks, seed);
  std::mt19937_64 random(seed);
  std::map<std::pair<peer_id, peer_id>, std::deque<recorded_frame>> sent;
  for (peer_id from = 0; from < ranks; ++from) {
    const peer_id to = (from + 1) % ranks;
    stations[from].send(to, sent[{from, to}].emplace_back());
    stations[to].await_frames(stations, from, 1);
  }
  for (int step = 0; step < 20'000; ++step) {
    const peer_id from = random() % ranks;
    const peer_id to = (from + 1 + random() % (ranks - 1)) % ranks;
    const recorded_frame outgoing = random_frame(random, stations[from].with(to).wire->max_payload);
    if (stations[from].try_send(to, outgoing))
      sent[{from, to}].push_back(outgoing);
    stations[from].with(to).wants_more = random() % 4 != 0;
    if (random() % 3 == 0)
      stations[random() % ranks].poll();
  }
  for (const auto& [pair, frames] : sent) {
    eventually([&] {
      stations[pair.first].poll();
      stations[pair.second].poll();
      return stations[pair.second].with(pair.first).received.size() >= frames.size();
    });
    CHECK(frames.size() > 100);
    CHECK((stations[pair.second].with(pair.first).received == frames));
  }
}

TEST_CASE("positions wrap around") {
  auto stations = stations_on_each_transport(2);
  std::uint64_t received = 0;
  bool in_order = true;
  for (std::uint64_t number = 0; received < 140'000;) {
    number += stations[0].try_send(1, {0, {number, 0}, {}});
    if (number % 7 == 0)
      stations[1].try_send(0, {});
    stations[0].poll();
    stations[1].poll();
    for (const recorded_frame& next : std::exchange(stations[1].with(0).received, {}))
      in_order &= next.header.first == received++;
  }
  CHECK(in_order);
}

TEST_CASE("an armed endpoint is rung by a frame, however busy its channel was") {
  auto stations = stations_on_each_transport(2);
  for (int round = 0; round < 50; ++round) {
    stations[0].send(1, {});
    stations[1].await_frames(stations, 0, round + 1);
  }
  stations[1].arm();
  REQUIRE(stations[0].try_send(1, {}));
  CHECK(eventually([&] { return stations[1].is_rung(); }));
}

TEST_CASE("an armed endpoint is rung when a full channel has room again") {
  auto stations = stations_on_each_transport(2);
  const recorded_frame outgoing{0, {}, std::vector<std::byte>(GENERATE(0, 64))};
  stations[0].send(1, outgoing);
  stations[1].await_frames(stations, 0, 1);
  do {
    while (stations[0].try_send(1, outgoing)) {
    }
    stations[0].arm();
  } while (stations[0].try_send(1, outgoing));
  CHECK(eventually([&] {
    stations[1].poll(100);
    return stations[0].is_rung();
  }));
  // A device may have rung for something else, before the reader had made room.
  CHECK(eventually([&] {
    stations[1].poll(100);
    stations[0].poll();
    return stations[0].try_send(1, outgoing);
  }));
}

TEST_CASE("more busy peers than an endpoint polls are all heard") {
  constexpr peer_id ranks = 70;
  auto stations = stations_on_each_transport(ranks);
  for (std::size_t round = 1; round <= 8; ++round) {
    for (peer_id peer = 1; peer < ranks; ++peer)
      stations[peer].send(0, {});
    // Long enough, in one round, for the endpoint to find them idle and stop polling them.
    stations[0].poll(round == 6 ? 140'000 : 300);
    for (peer_id peer = 1; peer < ranks; ++peer) {
      stations[0].await_frames(stations, peer, round);
      REQUIRE(stations[0].with(peer).received.size() == round);
    }
  }
}

} // namespace
} // namespace missive::test
