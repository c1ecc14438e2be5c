// Seeded garbage for the parser of TCP's stream and for the protocols above it. Buffers have guard
// bytes, and exact sizes for valgrind. `--rng-seed` draws other cases.

#include "runtime/datatypes/constructors.hpp"
#include "runtime/messaging.hpp"
#include "runtime/progress/shard.hpp"
#include "runtime/rank_actor.hpp"
#include "tests/support/catch.hpp"
#include "transports/tcp/frame_reader.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#include <algorithm>
#include <deque>
#include <random>

namespace missive::test {
namespace {

using bytes = std::vector<std::byte>;

struct dice {
  explicit dice(int round) : bits(Catch::rngSeed() * std::uint64_t{1'000'003} + round) {}

  std::size_t below(std::size_t bound) { return bits() % bound; }
  bool one_in(std::size_t cases) { return below(cases) == 0; }
  std::size_t size(std::size_t most) { return below(1 + (one_in(4) ? most : 70)); }
  /// Mostly `plausible`.
  std::uint64_t near(std::uint64_t plausible) {
    return !one_in(12) ? plausible : one_in(2) ? plausible + below(5) - 2 : bits() >> below(64);
  }

  std::mt19937_64 bits;
};

/// Collects all payloads, and lets those of kind 1 land in place.
struct collector final : frame_sink {
  explicit collector(dice& chance) : random(chance) {}

  bool on_frame(std::uint8_t kind, frame_header, const std::byte* payload,
                std::size_t size) override {
    is_aligned &= kind == 1 || reinterpret_cast<std::uintptr_t>(payload) % 16 == 0;
    seen.insert(seen.end(), payload, payload + size);
    return !random.one_in(5);
  }
  std::span<std::byte> landing(std::uint8_t kind) override {
    return kind == 1 ? std::span(room) : std::span<std::byte>();
  }

  dice& random;
  bytes room = bytes(1 + random.size(50'000));
  bytes seen;
  bool is_aligned = true;
};

void feed(std::span<const std::byte> stream, collector& sink) {
  const auto reader = std::make_unique<tcp::frame_reader>();
  while (!stream.empty()) {
    const std::size_t arrived = std::min(stream.size(), sink.random.size(150'000));
    std::size_t count = 0;
    for (const std::span<std::byte> place : reader->prepare(sink)) {
      const std::size_t part = std::min(place.size(), arrived - count);
      std::copy_n(stream.begin() + count, part, place.begin());
      count += part;
    }
    stream = stream.subspan(count);
    for (bool done = reader->accept(sink, count); !done;)
      done = reader->deliver(sink);
  }
}

TEST_CASE("a stream is read however it is cut, and a damaged one is read or refused") {
  using tcp::frame_prefix;
  int refused = 0;
  for (int round = 0; round < 300; ++round) {
    CAPTURE(round);
    dice random(round);
    bytes stream;
    bytes payloads;
    std::vector<std::size_t> starts;
    for (int frame = 0; frame < 20; ++frame) {
      const auto kind = static_cast<std::uint16_t>(random.below(3));
      const std::size_t size = random.size(kind == 0 ? tcp::largest_payload : 100'000);
      const frame_prefix prefix{{},
                                static_cast<std::uint32_t>(size),
                                kind,
                                kind == 0 ? frame_prefix::form::whole : frame_prefix::form::loan};
      starts.push_back(round_up(stream.size(), tcp::frame_alignment));
      stream.resize(starts.back() + sizeof prefix + size, static_cast<std::byte>(frame));
      std::memcpy(&stream[starts.back()], &prefix, sizeof prefix);
      payloads.resize(payloads.size() + size, static_cast<std::byte>(frame));
    }
    collector sink(random);
    feed(stream, sink);
    REQUIRE((sink.seen == payloads));
    REQUIRE(sink.is_aligned);

    stream[starts[random.below(starts.size())] + offsetof(frame_prefix, size) + random.below(8)] =
        static_cast<std::byte>(random.bits());
    try {
      sink.seen.clear();
      feed(stream, sink);
      REQUIRE(sink.seen.size() <= stream.size());
    } catch (const error& failure) {
      REQUIRE(failure.code() == errc::peer_failed);
      ++refused;
    }
  }
  CHECK(refused > 50);
}

/// A rank's way to a peer that the test plays. It discards what is sent, and is full at random.
class puppet final : public transport {
public:
  struct line final : channel {
    explicit line(dice& chance) : random(chance) {
      max_payload = room.size();
      takes_loans = random.one_in(2);
    }

    std::byte* reserve(std::size_t) noexcept override {
      return is_borrowing || random.one_in(4) ? nullptr : room.data();
    }
    void commit(std::uint8_t, std::size_t, frame_header) noexcept override {}
    bool try_send(std::uint8_t kind, frame_header header, const std::byte* payload,
                  std::size_t size) noexcept override {
      return reserve_and_commit(*this, kind, header, payload, size);
    }
    bool lend(std::uint8_t, const std::byte*, std::size_t) noexcept override {
      return reserve(0) != nullptr && (is_borrowing = true);
    }
    void nudge() noexcept override {}

    dice& random;
    bytes room = bytes(4096);
  };

  explicit puppet(line& wire) : wire_(wire) {}

  std::unique_ptr<endpoint> open(unsigned, channel_listener& listener) override {
    struct end final : endpoint {
      end(channel_listener& told, line& only) : listener(told), wire(only) {}
      void connect(peer_id peer) override { listener.on_channel(peer, wire); }
      bool poll() override { return false; }
      void arm() override {}

      channel_listener& listener;
      line& wire;
    };
    return std::make_unique<end>(listener, wire_);
  }
  doorbell& bell() noexcept override { return bell_; }

private:
  line& wire_;
  doorbell bell_;
};

class victim {
public:
  explicit victim(int round) : random_(round) { spread_->commit(); }

  /// Returns how many frames were accepted before one was refused.
  int run() {
    int accepted = 0;
    try {
      for (int step = 0; step < 100; ++step) {
        if (random_.one_in(2)) {
          act();
        } else {
          home_.owner().run([&] { send_frame(home_.link_to(1)); });
          ++accepted;
        }
      }
    } catch (const error& failure) {
      REQUIRE(failure.code() == errc::peer_failed);
    }
    for (const operation& each : operations_)
      REQUIRE(std::count(each.memory.end() - guard, each.memory.end(), std::byte{}) == guard);
    return accepted;
  }

private:
  static constexpr std::ptrdiff_t guard = 64;

  struct operation {
    bytes memory;
    request promise;
  };

  envelope any_label() { return {0, 1, static_cast<int>(random_.below(2))}; }

  void act() {
    if (random_.one_in(3)) {
      wire_.is_borrowing = false;
      actor_.progress(only_shard(0));
      return;
    }
    if (!operations_.empty() && random_.one_in(5))
      return cancel(actor_, operations_[random_.below(operations_.size())].promise);
    const std::size_t size = random_.size(40'000);
    const bool is_spread = random_.one_in(4);
    operation& next = operations_.emplace_back();
    next.memory.resize((is_spread ? 2 * size : size) + guard);
    const buffer data = is_spread ? make_buffer(next.memory.data(), size, *spread_)
                                  : make_buffer(next.memory.data(), size);
    if (random_.one_in(2))
      return start_receive(next.promise, {&home_, any_label()}, data);
    start_send(next.promise, {{&home_, any_label()}, 1}, data,
               random_.one_in(2) ? send_mode::synchronous : send_mode::standard);
  }

  void send_frame(link& target) {
    auto kind = static_cast<frame_kind>(random_.one_in(2) ? random_.below(2) : random_.below(12));
    frame_header header{random_.near(random_.below(2)), random_.near(random_.size(40'000))};
    bytes payload(random_.size(4096), std::byte{1});
    if (eager_left_ != 0 && !random_.one_in(4)) {
      kind = frame_kind::eager_piece;
      payload.resize(std::min(payload.size(), eager_left_));
      eager_left_ -= payload.size();
    } else if (kind == frame_kind::announce) {
      const bool is_eager = random_.one_in(2);
      const offer terms{random_.near(payload.size() + random_.size(500)),
                        static_cast<std::uint32_t>(random_.below(2)),
                        is_eager,
                        !is_eager || random_.one_in(2),
                        random_.one_in(is_eager ? 20 : 2),
                        sizeof(offer)};
      eager_left_ = is_eager ? terms.bytes - payload.size() : 0;
      const auto front = std::as_bytes(std::span(&terms, 1));
      payload.insert(payload.begin(), front.begin(), front.end());
      if (random_.one_in(10))
        payload[random_.below(sizeof terms)] = static_cast<std::byte>(random_.bits());
      if (random_.one_in(10))
        payload.resize(random_.below(payload.size()));
    } else if (kind == frame_kind::retract) {
      payload.assign(random_.near(4) % 8, std::byte{});
    }
    if (kind <= frame_kind::announce || kind == frame_kind::retract)
      header = random_.one_in(20) ? frame_header{0, random_.bits()} : to_header(any_label());
    const bytes exact = payload;
    target.on_frame(static_cast<std::uint8_t>(kind), header, exact.data(), exact.size());
  }

  dice random_;
  datatype_ref spread_ = make_resized(*make_scalar(scalar::byte), 0, 2);
  std::deque<operation> operations_;
  std::size_t eager_left_ = 0;
  puppet::line wire_{random_};
  rank_actor actor_{std::make_unique<puppet>(wire_),
                    {.job_size = 2, .tuning = {.eager_limit = 30'000, .background_progress = 0}}};
  shard& home_ = actor_.shard_at(0);
};

TEST_CASE("malformed frames are refused, and touch nothing that they shouldn't") {
#ifdef __SANITIZE_ADDRESS__
  // Each round abandons its transfers halfway.
  const __lsan::ScopedDisabler ignores_leaks;
#endif
  int accepted = 0;
  for (int round = 0; round < 3000; ++round) {
    CAPTURE(round);
    accepted += victim(round).run();
  }
  CHECK(accepted > 3000);
}

} // namespace
} // namespace missive::test
