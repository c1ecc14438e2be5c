#include "runtime/files/io_thread.hpp"

#include "base/helper_thread.hpp"
#include "runtime/progress/thread_state.hpp"
#include "transports/doorbell.hpp"
#include "transports/transport.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>

namespace missive::files {
namespace {

class io_thread {
public:
  io_thread() {
    start_helper_thread("missive-io", [this] { run(); }).detach();
  }

  void submit(std::function<void()> job) {
    {
      const std::lock_guard guard(lock_);
      jobs_.push_back(std::move(job));
    }
    has_jobs_.notify_one();
  }

private:
  [[noreturn]] void run() {
    is_library_thread = true;
    for (;;)
      take()();
  }

  std::function<void()> take() {
    std::unique_lock guard(lock_);
    has_jobs_.wait(guard, [&] { return !jobs_.empty(); });
    std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    return job;
  }

  std::mutex lock_;
  std::condition_variable has_jobs_;
  std::deque<std::function<void()>> jobs_;
};

struct job_end final : condition {
  [[nodiscard]] bool holds() const noexcept override { return is_reached.load(); }

  std::atomic<bool> is_reached = false;
};

} // namespace

void submit_to_io_thread(std::function<void()> job) {
  // Never destroyed, since its thread lasts as long as the process.
  static auto* const worker = new io_thread;
  worker->submit(std::move(job));
}

collectives::task run_aside(collectives::exchange& self, function_ref<void()> job) {
  if (self.how() == collectives::form::blocking) {
    job();
    co_return;
  }
  job_end end;
  submit_to_io_thread([job, &end, &bell = self.team().actor().carrier().bell(),
                       shard = self.team().identity().home_shard] {
    job();
    end.is_reached.store(true);
    // The ring reaches a thread that sleeps in a wait, and the nudge the background thread.
    bell.ring(shard);
    bell.nudge(shard);
  });
  co_await self.until(end);
}

} // namespace missive::files
