#include "runtime/device/enqueued.hpp"

#include "runtime/device/port.hpp"

#include <new>

namespace missive::device {
namespace {

void throw_if(cuda::fault failure) {
  if (failure != nullptr)
    fail(errc::device, "{}", failure);
}

} // namespace

/// One point at which the stream waits for a word that this job sets.
class enqueued::stop final : public job {
public:
  stop(enqueued& operation, point where)
      : job(operation.home_, own_), operation_(&operation), starts_(where != point::end),
        ends_(where != point::start), lane_(*this, *operation.owner_, operation.stream_),
        input_(lane_, operation.input_.memory), output_(lane_, operation.output_.memory) {
    begin_local(own_, home());
    // The output too, since a short message leaves the rest of it as it was.
    if (starts_) {
      move(&port::read, input_, operation.input_);
      move(&port::read, output_, operation.output_);
    }
    mark(reached_);
    if (check(word_.take(lane_.owner(), cuda::resource::pinned_memory))) {
      gate_ = new (word_.memory()) std::atomic<std::uint32_t>(0);
      lane_.owner().count_held_streams(1);
      lane_.queue(&cuda::context::wait_for_word, gate_);
    }
    if (ends_)
      move(&port::write, output_, operation.output_);
    mark(passed_);
    is_queued_ = !has_failed();
  }

private:
  struct operation_over final : missive::condition {
    explicit operation_over(const enqueued& watched) noexcept : operation(watched) {}

    [[nodiscard]] bool holds() const noexcept override {
      const request* const started = operation.started_.load(std::memory_order_acquire);
      return started != nullptr && started->is_done();
    }

    const enqueued& operation;
  };

  static void move(void (port::*way)(std::size_t, std::byte*, std::size_t), port& through,
                   const operand& data) {
    if (data.pinned)
      (through.*way)(0, data.pinned.memory(), data.memory.data.bytes);
  }

  /// A callback that was queued only before a sleep would be behind the word that it is to set.
  void mark(milestone& here) noexcept {
    here.set(lane_);
    check(here.ring_when_reached());
  }

  task run() override {
    if (is_queued_) {
      co_await until(reached_);
      if (starts_) {
        operation_->failure_ = cause();
        operation_->started_.store(&operation_->start(), std::memory_order_release);
      }
      if (ends_)
        co_await end();
    }
    if (gate_ != nullptr) {
      gate_->store(1, std::memory_order_release);
      lane_.owner().count_held_streams(-1);
    }
    co_await until(passed_);
  }

  task end() {
    const operation_over over(*operation_);
    co_await until(over);
    check(operation_->failure_);
    request failed;
    failed.begin(own_.shard);
    failed.outcome = errc::device;
    failed.cause = cause();
    failed.label = {};
    failed.bytes = 0;
    operation_->end(has_failed() ? failed : *operation_->started_.load());
  }

  request own_;
  ref<enqueued> operation_;
  bool starts_;
  bool ends_;
  bool is_queued_ = false;
  lane lane_;
  port input_;
  port output_;
  lease word_;
  std::atomic<std::uint32_t>* gate_ = nullptr;
  milestone reached_;
  milestone passed_;
};

enqueued::enqueued(shard& home, cuda::stream queue, const buffer& input, const buffer& output)
    : home_(home), stream_(queue), input_(input), output_(output) {
  const cuda::place place = cuda::locate_stream(queue);
  throw_if(place.failure);
  owner_ = place.owner;
  for (operand* const data : {&input_, &output_}) {
    cuda::place& own = data->memory.place;
    throw_if(own.failure);
    if (!own.is_device)
      continue;
    if (own.owner != owner_ && !data->memory.is_flat())
      fail(errc::invalid_argument, "a buffer with gaps must be in the same context as the stream");
    throw_if(data->pinned.take(*owner_, cuda::resource::pinned_memory, data->memory.data.bytes));
  }
}

void enqueued::enqueue(point where) {
  auto* const next = new stop(*this, where);
  const cuda::fault failure = next->cause();
  next->start();
  throw_if(failure);
}

} // namespace missive::device
