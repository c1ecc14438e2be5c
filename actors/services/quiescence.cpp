#include "actors/services/quiescence.hpp"

#include "actors/engine.hpp"
#include "runtime/collectives/collectives.hpp"
#include "runtime/datatypes/constructors.hpp"
#include "runtime/survival/agreement.hpp"

namespace missive::actors {
namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;

// Not the workers' shard, which the waiting thread would keep taking from them.
constexpr unsigned wave_shard = shard_count - 2;
constexpr clock::duration shortest_nap = 20us;
constexpr clock::duration longest_nap = 20ms;

} // namespace

/// One thread's stay in a call.
class quiescence::visit {
public:
  visit(quiescence& place, const std::string& purpose) : is_awaited_(place.is_awaited_) {
    if (worker::in_turn() != nullptr)
      fail(errc::invalid_operation,
           "{} can't be in a handler, since it waits for all ranks and all handlers", purpose);
    if (place.engine_.workers.is_stopping())
      fail(errc::invalid_operation,
           "{} comes too late: the job stopped when an exception destroyed a mailbox", purpose);
    if (is_awaited_.exchange(true))
      fail(errc::invalid_operation, "{}: another thread of rank {} already waits for all ranks",
           purpose, place.engine_.rank);
  }
  visit(const visit&) = delete;
  visit& operator=(const visit&) = delete;
  ~visit() { is_awaited_ = false; }

private:
  std::atomic<bool>& is_awaited_;
};

quiescence::quiescence(engine& home)
    : engine_(home), waves_(private_communicator(*home.world, wave_shard)),
      word_(make_scalar(scalar::uint64)) {}

quiescence::census quiescence::wave(const std::string& purpose) {
  const std::uint64_t known_deaths = engine_.losses.count();
  const work_count own = engine_.count_work();
  const std::uint64_t mark = std::hash<std::string>{}(purpose);
  std::array<std::uint64_t, 3> sums{own.created, own.finished, mark};
  census found;
  if (engine_.losses.are_possible()) {
    const survival::agreement all(*waves_, {0, known_deaths, {sums.begin(), sums.end()}});
    std::copy_n(all.wait().result().sums.begin(), sums.size(), sums.begin());
    found.deaths = all.dead().size();
    found.is_premature = all.result().least != found.deaths;
  } else {
    missive::collectives::run(
        *waves_,
        missive::collectives::allreduce{{sums.data(), sums.data(), 3, {reduce_op::sum, *word_}}});
  }
  if (sums[2] != mark * (static_cast<std::uint64_t>(engine_.size) - found.deaths))
    fail(errc::invalid_operation,
         "the ranks are out of step: rank {} is in {}, but not all are. All ranks must construct "
         "and destroy mailboxes, wait for quiescence and end the job in one order",
         engine_.rank, purpose);
  found.work = {sums[0], sums[1]};
  return found;
}

void quiescence::meet(const std::string& purpose) {
  const visit stay(*this, purpose);
  static_cast<void>(wave(purpose));
}

void quiescence::wait(const std::string& purpose) {
  const visit stay(*this, purpose);
  const clock::time_point start = clock::now();
  const auto nap = [&] {
    std::this_thread::sleep_for(std::clamp((clock::now() - start) / 16, shortest_nap, longest_nap));
  };
  engine_.lanes.flush_all();
  std::optional<census> previous;
  for (work_count seen = engine_.count_work();;) {
    // Waves would take the core from a rank that still works, to no purpose.
    while (!engine_.workers.seems_idle() || engine_.clock.has_delayed_messages() ||
           seen != engine_.count_work()) {
      seen = engine_.count_work();
      nap();
    }
    const census total = wave(purpose);
    if (previous && !previous->is_premature && previous->deaths == total.deaths &&
        previous->work.finished == total.work.created)
      return;
    if (total.work.created != total.work.finished || total.is_premature)
      nap();
    previous = total;
  }
}

bool quiescence::wait_or_halt(const std::string& purpose, int exceptions_before) noexcept try {
  // The other ranks may never come, and the exception has yet to reach whoever reports it.
  if (std::uncaught_exceptions() > exceptions_before || engine_.workers.is_stopping()) {
    if (worker::in_turn() == nullptr)
      engine_.halt();
    return false;
  }
  wait(purpose);
  return true;
} catch (const std::exception& problem) {
  die(problem.what());
}

} // namespace missive::actors
