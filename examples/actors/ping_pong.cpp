// Rank 0 plays ping-pong with an actor on the last rank.
// Usage: mpiexec -n 2 ping_pong

#include <missive/actors.hpp>

#include <chrono>
#include <iostream>

namespace {

constexpr int rounds = 20'000;

caf::behavior pong() {
  return {[](int count) { return count + 1; }};
}

caf::behavior ping(caf::event_based_actor* self, const caf::actor& partner, int* returned) {
  self->send(partner, 0);
  return {[=](int count) {
    *returned = count;
    if (count < rounds)
      self->send(partner, count);
  }};
}

} // namespace

int main() {
  missive::actors::job job;
  if (job.rank() == job.size() - 1)
    job.publish("pong", job.spawn(pong));
  job.wait_for_quiescence();

  int returned = 0;
  const auto start = std::chrono::steady_clock::now();
  if (job.rank() == 0)
    job.spawn(ping, missive::actors::value_or_throw(job.lookup("pong")), &returned);
  job.wait_for_quiescence();
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;

  if (job.rank() != 0)
    return 0;
  std::cout << returned << " round trips, " << time.count() / (2 * rounds)
            << " microseconds one way: " << (returned == rounds ? "correct" : "WRONG") << '\n';
  return returned == rounds ? 0 : 1;
}
