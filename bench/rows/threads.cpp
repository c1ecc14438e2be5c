// Rows in which several threads of a rank call MPI at once.

#include "bench/rows/catalog.hpp"
#include "bench/rows/window.hpp"

#include <thread>
#include <utility>
#include <vector>

namespace missive::bench {
namespace {

/// Pairs of threads that repeat a step together until a sample's time is up. A fixed count won't
/// do: a library's rate changes a thousandfold with how its threads happen to be scheduled.
class threaded_row : public one_way_row {
public:
  threaded_row(const parameters& given, std::size_t slots, std::size_t pairs)
      : one_way_row(given, slots), seconds_(given.sample_seconds), announced_(pairs),
        mapping_(pairs * sizeof(lone_counter)) {}

  [[nodiscard]] bool paces_itself() const override { return true; }

  bool check(std::uint64_t stamp) override {
    return (ranks() == 2 && rank() == 0) || holds(in().bytes(), seed_of(stamp, 0));
  }

protected:
  /// Calls `step(pair, leads)` on each pair's two threads, and returns the seconds of one step.
  /// Leaders are on rank 0 and followers on the last rank. A follower's step must wait for a
  /// message from its leader's.
  template <class Step>
  double time_steps(Step step) {
    const double start = now();
    const auto work = [&](std::size_t pair, bool leads) {
      // The leader names the last step before it begins it, so the follower knows by its end.
      counter& last = mapping_.as<lone_counter>()[pair];
      const std::uint64_t unannounced = announced_[pair];
      std::uint64_t done = 0;
      do {
        if (leads && now() > start + seconds_)
          last.publish(unannounced + done + 1);
        step(pair, leads);
      } while (last.read() != unannounced + ++done);
    };
    {
      std::vector<std::jthread> threads;
      for (std::size_t pair = 0; pair < announced_.size(); ++pair) {
        if (rank() == 0)
          threads.emplace_back(work, pair, true);
        if (rank() == ranks() - 1)
          threads.emplace_back(work, pair, false);
      }
    }
    const double seconds = now() - start;
    std::uint64_t steps = 0;
    for (std::size_t pair = 0; pair < announced_.size(); ++pair) {
      const std::uint64_t last = mapping_.as<lone_counter>()[pair].read();
      steps += last - std::exchange(announced_[pair], last);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return seconds / static_cast<double>(steps);
  }

private:
  double seconds_;
  /// Each pair's steps in all earlier runs.
  std::vector<std::uint64_t> announced_;
  shared_mapping mapping_;
};

constexpr std::size_t message_size = 8;
static_assert(window_length(message_size) == longest_window);

parameters of_short_messages(parameters given) {
  given.size = message_size;
  return given;
}

/// Each leader streams to its follower, under tags of their own.
class threaded_stream : public threaded_row {
public:
  threaded_stream(const parameters& given, bool communicator_each)
      : threaded_row(of_short_messages(given), given.size * longest_window, given.size),
        communicators_(given.size, MPI_COMM_WORLD) {
    if (communicator_each)
      for (auto& communicator : communicators_)
        MPI_Comm_dup(MPI_COMM_WORLD, &communicator);
  }

  ~threaded_stream() override {
    for (auto& communicator : communicators_)
      if (communicator != MPI_COMM_WORLD)
        MPI_Comm_free(&communicator);
  }

  double run(long /*iterations*/) override {
    const auto step = [&](std::size_t pair, bool leads) {
      const window messages{.sends = leads,
                            .peer = leads ? ranks() - 1 : 0,
                            .slots = (leads ? out() : in()).data() +
                                     (pair * longest_window * message_size),
                            .size = message_size,
                            .communicator = communicators_[pair],
                            .tag = 2 * static_cast<int>(pair)};
      messages.move();
    };
    return time_steps(step) / longest_window;
  }

private:
  std::vector<MPI_Comm> communicators_;
};

/// One thread sends to its own rank, and a second thread sends the data back.
class threaded_echo : public threaded_row {
public:
  explicit threaded_echo(const parameters& given)
      : threaded_row(given, 1, 1), echo_(size(), given, 1) {}

  double run(long /*iterations*/) override {
    const auto round_trip = [&](std::size_t /*pair*/, bool leads) {
      if (leads) {
        send(out(), 0);
        receive(in(), 1);
      } else {
        receive(echo_, 0);
        send(echo_, 1);
      }
    };
    return time_steps(round_trip) / 2;
  }

private:
  void send(const buffer& from, int tag) const {
    MPI_Send(from.data(), count(), MPI_BYTE, 0, tag, MPI_COMM_WORLD);
  }

  void receive(const buffer& into, int tag) const {
    MPI_Recv(into.data(), count(), MPI_BYTE, 0, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }

  buffer echo_;
};

} // namespace

std::span<const row_kind> threaded_rows() {
  static constexpr auto table = std::to_array<row_kind>({
      {"threads_shared", make_row<threaded_stream, false>, 3, 2,
       "SIZE threads a rank stream 8 B on one communicator, a message", MPI_THREAD_MULTIPLE},
      {"threads_apart", make_row<threaded_stream, true>, 3, 2,
       "the same with a communicator a thread", MPI_THREAD_MULTIPLE},
      {"threads_self", make_row<threaded_stream, false>, 1, 1,
       "SIZE pairs of threads of one rank stream 8 B, a message", MPI_THREAD_MULTIPLE},
      {"threads_echo", make_row<threaded_echo>, 8, 1,
       "ping-pong between two threads of one rank, one way", MPI_THREAD_MULTIPLE},
  });
  return table;
}

} // namespace missive::bench
