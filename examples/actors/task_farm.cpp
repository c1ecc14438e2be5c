// A supervisor on rank 0 has workers on all ranks count the primes below ten million. Every worker
// breaks down after a few tasks, and the supervisor replaces it and hands its task out again.
// Usage: mpiexec -n 4 task_farm
//        mpiexec --survive -n 4 task_farm RANK   (that rank, which isn't 0, is killed in a task)

#include <missive/actors.hpp>

#include <algorithm>
#include <csignal>
#include <deque>
#include <iostream>
#include <string>
#include <vector>

namespace {

using namespace missive::actors;

constexpr int limit = 10'000'000;
constexpr int primes_below_limit = 664'579;
constexpr int task_size = 250'000;
constexpr int tasks_a_life = 4;

int doomed_rank = -1;

/// Sieves the numbers from `first` on.
int count_primes(int first) {
  std::vector<bool> composite(task_size);
  for (int factor = 2; factor * factor < first + task_size; ++factor)
    for (int multiple = std::max(factor, (first + factor - 1) / factor) * factor;
         multiple < first + task_size; multiple += factor)
      composite[multiple - first] = true;
  return static_cast<int>(std::count(composite.begin() + (first == 0 ? 2 : 0), composite.end(), 0));
}

using worker = caf::typed_actor<caf::replies_to<int>::with<int>>;

worker::behavior_type frail_worker(worker::stateful_pointer<int> self, int strength) {
  self->state = strength;
  return {[=](int first) -> caf::result<int> {
    if (job::of(self->system()).rank() == doomed_rank)
      std::raise(SIGKILL);
    if (self->state-- > 0)
      return count_primes(first);
    const caf::error reason = caf::make_error(caf::sec::runtime_error, "worn out");
    self->quit(reason);
    return reason;
  }};
}

struct farm {
  std::deque<int> tasks;
  int primes = 0;
  int replaced = 0;
};

void hire(caf::event_based_actor* self, farm* work, int rank);

void keep_busy(caf::event_based_actor* self, farm* work, const worker& hand, int rank) {
  if (work->tasks.empty())
    return;
  const int task = work->tasks.front();
  work->tasks.pop_front();
  self->request(hand, caf::infinite, task)
      .then(
          [=](int primes) {
            work->primes += primes;
            keep_busy(self, work, hand, rank);
          },
          [=](const caf::error&) {
            work->tasks.push_back(task);
            ++work->replaced;
            hire(self, work, rank);
          });
}

/// Hires on `rank`, or if that has died, on the next one that lives.
void hire(caf::event_based_actor* self, farm* work, int rank) {
  job& ranks = job::of(self->system());
  auto hand = ranks.spawn_on<worker>(rank, "frail_worker", tasks_a_life);
  if (!hand && hand.error() == caf::sec::request_receiver_down)
    return hire(self, work, (rank + 1) % ranks.size());
  const worker hired = value_or_throw(std::move(hand));
  self->monitor(hired);
  keep_busy(self, work, hired, rank);
}

caf::behavior supervisor(caf::event_based_actor* self, farm* work) {
  job& ranks = job::of(self->system());
  self->set_down_handler([&ranks](const caf::down_msg& down) {
    if (down.reason == caf::exit_reason::remote_link_unreachable)
      std::cout << "a worker was lost with rank " << ranks.rank_of(down.source) << '\n';
  });
  for (int rank = 0; rank < ranks.size(); ++rank)
    hire(self, work, rank);
  // An actor lives as long as it has a behaviour.
  return {[](caf::ok_atom) {}};
}

} // namespace

int main(int argc, char** argv) {
  if (argc > 1)
    doomed_rank = std::stoi(argv[1]);
  caf::actor_system_config config;
  config.add_actor_type("frail_worker", frail_worker);
  job ranks(config);

  farm work;
  caf::actor boss;
  if (ranks.rank() == 0) {
    for (int first = 0; first < limit; first += task_size)
      work.tasks.push_back(first);
    boss = ranks.spawn(supervisor, &work);
  }
  ranks.wait_for_quiescence();

  if (ranks.rank() != 0)
    return 0;
  const bool correct = work.primes == primes_below_limit;
  std::cout << work.primes << " primes below " << limit << " on " << ranks.size() << " ranks, with "
            << work.replaced << " workers replaced: " << (correct ? "correct" : "WRONG") << '\n';
  return correct ? 0 : 1;
}
