// Does what its argument names, as a rank of a real job. test_jobs.py looks at the outcome.

#include <missive/actors.hpp>
#include <mpi.h>

#include <sys/resource.h>

#include <iostream>
#include <numeric>
#include <optional>
#include <thread>

namespace {

using namespace missive::actors;
using namespace std::chrono_literals;

void require(bool holds, const char* what) {
  if (!holds)
    throw std::runtime_error(std::string("wrong: ") + what);
}

rusage usage() {
  rusage own{};
  ::getrusage(RUSAGE_SELF, &own);
  return own;
}

/// Each rank's MPI sends to the next rank's actor, which passes it back to that rank's `MPI_Recv`.
void exchange_with_mpi(job& ranks) {
  constexpr int there = 3;
  constexpr int back = 4;
  const caf::actor relay = ranks.spawn([&](caf::event_based_actor* self) -> caf::behavior {
    return {[&, self](mpi_atom, int source, int tag, const buffer<int>& data) {
      self->send(ranks.mpi_destination(source, tag + 1), data);
    }};
  });
  ranks.forward_from_mpi<int>(relay, there);
  const int next = (ranks.rank() + 1) % ranks.size();
  for (const int count : {0, 1, 5000, 2'000'000, 3}) {
    std::vector<int> sent(count);
    std::iota(sent.begin(), sent.end(), ranks.rank());
    std::vector<int> returned(count);
    MPI_Send(sent.data(), count, MPI_INT, next, there, MPI_COMM_WORLD);
    MPI_Recv(returned.data(), count, MPI_INT, next, back, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    require(returned == sent, "what came back");
  }
  caf::anon_send(ranks.mpi_destination(next, 9), "text");
  std::array<char, 5> text{};
  MPI_Recv(text.data(), 4, MPI_CHAR, MPI_ANY_SOURCE, 9, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  require(text.data() == std::string("text"), "the string");
}

void count_ranks(job& ranks) {
  int count = 0;
  mailbox<int> greetings(ranks, [&](int) { ++count; });
  for (int rank = 0; rank < ranks.size(); ++rank)
    greetings.send(rank, 0);
  ranks.wait_for_quiescence();
  require(count == ranks.size(), "the number of greetings");
}

/// A letter a step: `M` and `m` start and end MPI, and `A` and `a` the actors.
void start_and_end(std::string_view order) {
  std::optional<job> ranks;
  bool has_mpi = false;
  bool has_exchanged = false;
  for (const char step : order) {
    if (step == 'M')
      MPI_Init(nullptr, nullptr);
    else if (step == 'm')
      MPI_Finalize();
    else if (step == 'A')
      ranks.emplace(2);
    else
      ranks.reset();
    has_mpi = step == 'M' || (has_mpi && step != 'm');
    if (has_mpi)
      MPI_Barrier(MPI_COMM_WORLD);
    if (has_mpi && ranks && !std::exchange(has_exchanged, true))
      exchange_with_mpi(*ranks);
    if (ranks)
      count_ranks(*ranks);
  }
}

const std::thread::id main_thread = std::this_thread::get_id();
std::atomic<bool> reduced_elsewhere{false};

/// Starts a reduction with a function of its own, and leaves it to other threads for a while.
void reduce_while_away(int level) {
  job ranks;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, level, &provided);
  // This makes the worker poll MPI's shard.
  const caf::scoped_actor idle(ranks.system());
  ranks.forward_from_mpi<int>(caf::actor(idle), 1);
  MPI_Op add{};
  MPI_Op_create(
      [](void* in, void* sum, int* /*count*/, MPI_Datatype* /*type*/) {
        if (std::this_thread::get_id() != main_thread)
          reduced_elsewhere = true;
        *static_cast<int*>(sum) += *static_cast<int*>(in);
      },
      1, &add);
  // Rank 1 starts second, so that rank 0 can't finish within its own call.
  int count = 1;
  MPI_Request request{};
  if (ranks.rank() == 1) {
    MPI_Recv(nullptr, 0, MPI_INT, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    std::this_thread::sleep_for(50ms);
  }
  MPI_Iallreduce(MPI_IN_PLACE, &count, 1, MPI_INT, add, MPI_COMM_WORLD, &request);
  if (ranks.rank() == 0) {
    MPI_Send(nullptr, 0, MPI_INT, 1, 2, MPI_COMM_WORLD);
    do
      std::this_thread::sleep_for(300ms);
    while (level == MPI_THREAD_MULTIPLE && !reduced_elsewhere);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  require(count == 2, "the sum");
  if (ranks.rank() == 0)
    std::cout << (reduced_elsewhere ? "another thread" : "the main thread") << '\n';
  MPI_Finalize();
}

/// Sends 1 GB in every way there is to a rank that starts late, and prints the peak memory.
void flood() {
  constexpr int pieces = 2500;
  constexpr int piece = 100'000;
  MPI_Init(nullptr, nullptr);
  job ranks;
  long bytes = 0;
  const auto take = [&](std::size_t size) {
    std::this_thread::sleep_for(bytes % (pieces * piece) == 0 ? 200ms : 0ms);
    bytes += static_cast<long>(size);
  };
  using value = std::array<char, 1000>;
  mailbox<value> values(ranks, [&](const value& each) { take(each.size()); });
  if (ranks.rank() == 1) {
    const caf::actor sink = ranks.spawn([&]() -> caf::behavior {
      return {[&](const std::string& text) { take(text.size()); },
              [&](mpi_atom, int, int, const buffer<char>& data) { take(data.size()); }};
    });
    ranks.publish("sink", sink);
    ranks.forward_from_mpi<char>(sink, 0);
  }
  const caf::actor sink = value_or_throw(ranks.lookup("sink"));
  std::string text(piece, 'x');
  const auto repeat = [&](const std::function<void()>& send, const std::function<void()>& receive) {
    for (int count = 0; count < pieces; ++count)
      ranks.rank() == 0 ? send() : receive();
    ranks.wait_for_quiescence();
  };
  const auto send_values = [&] {
    for (std::size_t sent = 0; sent < piece; sent += sizeof(value))
      values.send(1, {});
  };
  repeat([&] { caf::anon_send(sink, text); }, [] {});
  repeat(send_values, [] {});
  repeat([&] { caf::anon_send(ranks.mpi_destination(1, 1), text); },
         [&] {
           take(piece);
           MPI_Recv(text.data(), piece, MPI_CHAR, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
         });
  repeat([&] { MPI_Ssend(text.data(), piece, MPI_CHAR, 1, 0, MPI_COMM_WORLD); }, [] {});
  while (ranks.rank() == 1 && std::atomic_ref(bytes) != 4L * pieces * piece)
    std::this_thread::sleep_for(1ms);
  std::cout << usage().ru_maxrss / 1024 << '\n';
  MPI_Finalize();
}

/// Prints how often the process's threads woke during half a second with nothing to do.
void idle() {
  job ranks(4);
  count_ranks(ranks);
  std::this_thread::sleep_for(200ms);
  const rusage before = usage();
  std::this_thread::sleep_for(500ms);
  const rusage after = usage();
  const auto milliseconds = [](const rusage& used) {
    return (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000 +
           (used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1000;
  };
  std::cout << after.ru_nvcsw - before.ru_nvcsw << ' ' << milliseconds(after) - milliseconds(before)
            << '\n';
  count_ranks(ranks);
}

/// Jobs that were refused leave the real one able to end.
void survive_refusals() {
  const auto is_refused = [](int threads) {
    try {
      const job refused(threads);
    } catch (const std::exception&) {
      return true;
    }
    return false;
  };
  require(is_refused(0), "a job without threads");
  const job ranks;
  require(is_refused(1), "a second job");
}

void make_mistake(std::string_view which) {
  job ranks(which == "no_threads" ? 0 : 1);
  if (which == "second_job")
    const job again;
  if (which == "out_of_step" && ranks.rank() == 0)
    ranks.wait_for_quiescence();
  if (which == "out_of_step")
    return;
  mailbox<int> values(ranks, [](int) { throw std::runtime_error("thrown by the handler"); });
  if (ranks.rank() == 1 && which == "handler_throws")
    values.send(0, 0);
  if (ranks.rank() == 1 && which == "main_throws")
    throw std::runtime_error("thrown by main");
}

void print() {
  job ranks;
  ranks.spawn([](caf::event_based_actor* self) {
    aout(self) << "rank " << job::of(self->system()).rank() << std::endl;
  });
}

} // namespace

int main(int argc, char** argv) try {
  const std::string_view what = argc > 1 ? argv[1] : "";
  const std::string_view detail = argc > 2 ? argv[2] : "";
  if (what == "order")
    start_and_end(detail);
  else if (what == "reduce")
    reduce_while_away(detail == "multiple" ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED);
  else if (what == "flood")
    flood();
  else if (what == "idle")
    idle();
  else if (what == "refusals")
    survive_refusals();
  else if (what == "mistake")
    make_mistake(detail);
  else if (what == "print")
    print();
  else
    throw std::runtime_error("no such probe");
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 3;
}
