// Random traffic against a model of MPI's ordering rules.

#include "runtime/collectives/collectives.hpp"
#include "runtime/datatypes/constructors.hpp"
#include "runtime/messaging.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/local_job.hpp"

#include <algorithm>
#include <deque>
#include <random>

namespace missive::test {
namespace {

constexpr std::size_t largest = 40'000;

/// Message bytes that lie in one run, or in every other byte.
struct storage {
  storage(std::size_t bytes, const datatype* spread) : memory(2 * bytes + 1) {
    view = spread != nullptr ? make_buffer(memory.data(), bytes, *spread)
                             : make_buffer(memory.data(), bytes);
  }

  [[nodiscard]] std::vector<std::byte> contents(std::size_t bytes) const {
    std::vector<std::byte> packed(bytes);
    view.pack(0, packed.data(), bytes);
    return packed;
  }

  std::vector<std::byte> memory;
  buffer view;
};

struct operation {
  operation(int own, int other, int chosen_tag, std::size_t bytes, const datatype* spread)
      : rank(own), peer(other), tag(chosen_tag), data(bytes, spread) {}

  int rank;
  int peer;
  int tag;
  storage data;
  request promise;
};

class traffic {
public:
  explicit traffic(const job_options& options) : job_(options), random_(options.seed) {
    spread_->commit();
    // Otherwise most steps would be over before a network had connected.
    if (options.transport >= carrier::tcp)
      job_.run([](communicator& world) {
        barrier(world);
        world.actor().flush();
      });
  }

  void step() {
    const int rank = below(job_.size());
    switch (below(12)) {
    case 0 ... 3:
      return send(rank);
    case 4 ... 6:
      return receive(rank, below(3) == 0 ? any_source : below(job_.size()),
                     below(3) == 0 ? any_tag : below(3));
    case 7:
      return claim(rank);
    case 8:
      return cancel_one(below(2) == 0 ? sends_ : receives_);
    default:
      job_.actor(rank).progress(all_shards);
    }
  }

  /// Receives whatever is left, then withdraws the receives that nothing is left for.
  void finish() {
    job_.progress_until([&] {
      for (int rank = 0; rank < job_.size(); ++rank)
        claim(rank);
      return completed(sends_) == completed(receives_) && std::ranges::all_of(sends_, is_done);
    });
    for (operation& pending : receives_)
      cancel(job_.actor(pending.rank), pending.promise);
    REQUIRE(std::ranges::all_of(receives_, is_done));
  }

  /// MPI's rules leave one choice open: which sender a wildcard gets. Given that, a receive must
  /// get that sender's oldest message that it accepts and no earlier receive has got.
  void check() {
    std::vector<const operation*> unmatched;
    for (const operation& sent : sends_)
      if (!sent.promise.cancelled)
        unmatched.push_back(&sent);
    for (const operation& received : receives_) {
      const request& result = received.promise;
      if (result.cancelled)
        continue;
      REQUIRE((received.peer == any_source || received.peer == result.label.source));
      const auto expected = std::ranges::find_if(unmatched, [&](const operation* sent) {
        return sent->rank == result.label.source && sent->peer == received.rank &&
               (received.tag == any_tag || received.tag == sent->tag);
      });
      REQUIRE(expected != unmatched.end());
      const operation& sent = **expected;
      const bool fits = sent.data.view.bytes <= received.data.view.bytes;
      REQUIRE(result.label.tag == sent.tag);
      REQUIRE(result.outcome == (fits ? errc::ok : errc::truncated));
      REQUIRE(result.bytes == std::min(sent.data.view.bytes, received.data.view.bytes));
      REQUIRE((received.data.contents(result.bytes) == sent.data.contents(result.bytes)));
      unmatched.erase(expected);
    }
    REQUIRE(unmatched.empty());
  }

private:
  static bool is_done(const operation& started) { return started.promise.is_done(); }

  static std::ptrdiff_t completed(const std::deque<operation>& operations) {
    return std::ranges::count_if(operations, [](const operation& started) {
      return is_done(started) && !started.promise.cancelled;
    });
  }

  int below(std::size_t bound) { return static_cast<int>(random_() % bound); }
  std::size_t any_size() { return below(below(2) == 0 ? 50 : below(2) == 0 ? 5000 : largest); }
  const datatype* any_layout() { return below(4) == 0 ? spread_.get() : nullptr; }

  void send(int rank) {
    operation& next =
        sends_.emplace_back(rank, below(job_.size()), below(3), any_size(), any_layout());
    const int first = below(251);
    for (std::size_t index = 0; index < next.data.memory.size(); ++index)
      next.data.memory[index] = static_cast<std::byte>((first + index) % 251);
    start_send(next.promise, job_.world(rank).to(next.peer, next.tag), next.data.view,
               below(4) == 0 ? send_mode::synchronous : send_mode::standard);
  }

  void receive(int rank, int source, int tag) {
    operation& next = receives_.emplace_back(rank, source, tag,
                                             below(8) == 0 ? any_size() : largest, any_layout());
    start_receive(next.promise, job_.world(rank).from(source, tag), next.data.view);
  }

  void claim(int rank) {
    const int tag = below(2) == 0 ? any_tag : below(3);
    if (const auto found = try_probe(job_.actor(rank), job_.world(rank).from(any_source, tag),
                                     probe_mode::claim)) {
      operation& next = receives_.emplace_back(rank, any_source, tag, found->bytes, any_layout());
      start_receive(next.promise, *found->claimed, next.data.view);
    }
  }

  void cancel_one(std::deque<operation>& operations) {
    if (operations.empty())
      return;
    operation& chosen = operations.rbegin()[below(std::min<std::size_t>(operations.size(), 10))];
    cancel(job_.actor(chosen.rank), chosen.promise);
  }

  datatype_ref spread_ = make_resized(*make_scalar(scalar::byte), 0, 2);
  std::deque<operation> sends_;
  std::deque<operation> receives_;
  local_job job_;
  std::mt19937_64 random_;
};

TEST_CASE("random traffic keeps MPI's order") {
  job_options options;
  options.transport = GENERATE(from_range(every_carrier()));
  // Verbs is tested under emulation, which is slow.
  options.seed = GENERATE_COPY(range(1, options.transport >= carrier::verbs ? 8 : 25));
  options.ranks = 1 + static_cast<int>(options.seed % 4);
  options.crowded = options.seed % 5 < 2;
  options.tuning.eager_limit = std::array{0, 3000, 30'000}[options.seed % 3];
  options.tuning.unmatched_limit = options.seed % 7 < 3 ? 30'000 : 1 << 24;
  CAPTURE(options.transport, options.seed);

  traffic model(options);
  for (int step = 0; step < 600; ++step)
    model.step();
  model.finish();
  model.check();
}

} // namespace
} // namespace missive::test
