#include "runtime/files/access.hpp"

#include "runtime/collectives/driver.hpp"
#include "runtime/collectives/vote.hpp"
#include "runtime/device/region.hpp"
#include "runtime/files/agreement.hpp"
#include "runtime/files/io_thread.hpp"
#include "runtime/files/staging.hpp"
#include "runtime/files/strategy.hpp"

#include <algorithm>
#include <vector>

namespace missive::files {
namespace {

using collectives::exchange;
using collectives::task;

/// How much is staged at a time. A rank alone keeps it in the cache.
constexpr std::int64_t independent_portion = 1 << 20;
constexpr std::int64_t collective_portion = 16 << 20;
/// Up to here, a local access takes less time than waking the I/O thread.
constexpr std::int64_t quick_bytes = 64 << 10;

/// Keeps the first failure of an access.
void attempt(access& work, function_ref<void()> step) noexcept {
  try {
    step();
  } catch (...) {
    if (!work.failure)
      work.failure = std::current_exception();
  }
}

bool runs_user_code(const access& work) noexcept {
  return work.convert && work.convert->runs_user_code();
}

bool is_quick(const access& work) {
  return work.positions.is_empty() ||
         (work.positions.size() <= quick_bytes && work.target->disk().is_local() &&
          !work.target->is_atomic() && !device::holds(work.memory.data()));
}

std::int64_t move_alone(access& work, const portion& part) {
  return move_directly(work.target->disk(), *work.seen, work.direction, part,
                       work.target->is_atomic());
}

void perform_alone(access& work) noexcept {
  attempt(work, [&] {
    for (staging stage(work, independent_portion); stage.has_more();) {
      const portion part = stage.take();
      stage.finish(part, move_alone(work, part));
    }
  });
}

/// Atomic accesses take a lock each, so nothing could be merged.
company company_for(const access& work, company asked) noexcept {
  return work.target->team().size() == 1 || work.target->is_atomic() ? company::independent : asked;
}

/// A rank's part in a collective access. After a failure it goes on, with nothing of its own.
class joint_access {
public:
  joint_access(exchange& self, access& work)
      : self_(self), work_(work), tag_(work.target->take_tags()), stage_(work, collective_portion),
        is_quick_(is_quick(work)), intents_(self.size()) {}

  task run() {
    const auto take = [&] { part_ = stage_.take(); };
    const auto move = [&] { moved_ = move_alone(work_, part_); };
    const auto finish = [&] { stage_.finish(part_, moved_); };
    const bool stages_here = is_quick_ || stage_.is_in_place() || runs_user_code(work_);
    const collectives::allgather announcement{
        {},
        collectives::blocks::regular(intents_.data(), sizeof(intent), collectives::byte_type())};
    do {
      part_ = {};
      moved_ = 0;
      co_await step(take, stages_here);
      announce();
      co_await collectives::start_best(self_, announcement);
      if (is_worth_merging(intents_, work_.direction))
        co_await merge_portion();
      else
        co_await step(move, is_quick_);
      co_await step(finish, stages_here);
    } while (std::ranges::any_of(intents_, &intent::has_more));
  }

private:
  task step(function_ref<void()> body, bool runs_here) {
    const auto job = [&] { attempt(work_, body); };
    if (runs_here)
      job();
    else
      co_await run_aside(self_, job);
  }

  void announce() {
    storage& disk = work_.target->disk();
    const range positions = part_.positions;
    const bool reads = work_.direction == way::read;
    const bool is_ordered = positions.is_empty() || work_.seen->is_ordered(positions);
    const range offsets = is_ordered ? work_.seen->offsets_of(positions) : range{};
    intent& own = intents_[self_.rank()];
    own = {.offsets = offsets,
           .bytes = positions.size(),
           .runs = offsets.size() == positions.size() ? 1 : work_.seen->runs_in(positions),
           .file_size = 0,
           .layout = lay_out_windows(work_.hints, self_.size()),
           .wish = reads ? work_.hints.reads : work_.hints.writes,
           .is_ordered = is_ordered,
           .is_local = disk.is_local(),
           .has_more = stage_.has_more()};
    if (reads)
      attempt(work_, [&] { own.file_size = disk.size(); });
  }

  task merge_portion() {
    storage& disk = work_.target->disk();
    // Whoever extended the file last has seen all of it.
    const std::int64_t end = work_.direction == way::read
                                 ? std::ranges::max(intents_, {}, &intent::file_size).file_size
                                 : INT64_MAX;
    std::vector<range> spans;
    spans.reserve(intents_.size());
    for (const intent& rank : intents_)
      spans.push_back({rank.offsets.first, std::min(rank.offsets.end, end)});
    const range present{part_.positions.first, work_.seen->position_at(end, part_.positions)};
    merged_access call{
        disk, *work_.seen, work_.direction, {present, part_.data}, intents_[0].layout, spans, tag_};
    co_await merge(self_, call);
    if (call.failure == 0)
      moved_ = present.size();
    else
      attempt(work_,
              [&] { disk.fail_to(work_.direction == way::read ? "read" : "write", call.failure); });
  }

  exchange& self_;
  access& work_;
  int tag_;
  staging stage_;
  bool is_quick_;
  std::vector<intent> intents_;
  portion part_;
  std::int64_t moved_ = 0;
};

task perform_jointly(exchange& self, access& work) {
  joint_access joint(self, work);
  co_await joint.run();
}

class joint_operation final : public collectives::suspendable_operation {
public:
  explicit joint_operation(access& work)
      : suspendable_operation(work.target->team(), collectives::form::nonblocking), work_(work) {
    runs_user_code = files::runs_user_code(work);
    start();
  }

private:
  task start_algorithm(exchange& self) override {
    const auto leave = [](std::atomic<int>* count) { --*count; };
    ++work_.target->pending;
    const std::unique_ptr<std::atomic<int>, decltype(leave)> presence(&work_.target->pending);
    co_await perform_jointly(self, work_);
  }

  access& work_;
};

class lone_operation final : public collectives::operation {
public:
  explicit lone_operation(access& work) : work_(work) { start(); }

  void start() noexcept override {
    file& target = *work_.target;
    promise_.begin(target.team().identity().home_shard);
    if (!is_quick(work_) && !runs_user_code(work_)) {
      ++target.pending;
      // Without a thread, the caller does the work.
      if (errno_of([&] { submit_to_io_thread([this] { run_and_complete(); }); }) == 0)
        return;
      --target.pending;
    }
    perform_alone(work_);
    promise_.done.store(true, std::memory_order_release);
  }

private:
  void run_and_complete() noexcept {
    perform_alone(work_);
    --work_.target->pending;
    work_.target->team().actor().complete(promise_);
  }

  access& work_;
};

} // namespace

void perform(access& work, company with) {
  if (company_for(work, with) == company::independent)
    perform_alone(work);
  else
    collectives::run_blocking(work.target->team(),
                              [&](exchange& self) { return perform_jointly(self, work); });
}

collectives::operation_ptr start(access& work, company with) {
  if (company_for(work, with) == company::independent)
    return std::make_unique<lone_operation>(work);
  return std::make_unique<joint_operation>(work);
}

} // namespace missive::files
