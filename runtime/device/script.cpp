#include "runtime/device/script.hpp"

#include "runtime/device/lane.hpp"
#include "runtime/device/operations.hpp"
#include "runtime/device/transfers.hpp"
#include "runtime/progress/shard.hpp"

#include <forward_list>

namespace missive::device {

class script::performance final : public job {
public:
  performance(shard& home, request& promise, std::vector<step> steps)
      : job(home, promise), steps_(std::move(steps)) {
    for (const step& item : steps_)
      if (const auto* const reducing = std::get_if<reduction_step>(&item))
        runs_user_code |= reducing->op.is_user_defined();
  }

private:
  task run() override {
    for (const step& item : steps_)
      co_await std::visit([this](const auto& chosen) { return perform(chosen); }, item);
    co_await await_fences(*this);
    for (const request& message : messages_) {
      co_await until(message);
      inherit(message);
    }
  }

  /// While there are fences, nothing has been waited for, so it is still the time of the call.
  [[nodiscard]] order order_of_messages() noexcept {
    return fences().empty() ? order::unordered : order::after_default_stream;
  }

  task perform(const sending& item) {
    request& message = messages_.emplace_front();
    if (device::holds(item.data))
      device::start_send(message, item.to, item.data, send_mode::standard, order_of_messages());
    else
      missive::start_send(message, item.to, item.data);
    return {};
  }

  task perform(const receiving& item) {
    request& message = messages_.emplace_front();
    if (device::holds(item.data)) {
      message.hold(item.data);
      device::start_receive(message, item.from, order_of_messages());
    } else {
      missive::start_receive(message, item.from, item.data);
    }
    return {};
  }

  task perform(const copying& item) {
    return device::copy(*this, region(item.to), region(item.from));
  }
  task perform(const reduction_step& item) { return device::reduce(*this, item); }

  std::vector<step> steps_;
  std::forward_list<request> messages_;
};

void script::work_on(const buffer& data) {
  if (const cuda::place place = region(data).place; place.is_device) {
    places_.push_back(place);
    owner_ = place.owner;
  }
}

std::byte* script::scratch(std::size_t bytes) {
  lease memory;
  if (owner_ == nullptr || memory.take(*owner_, cuda::resource::device_memory, bytes) != nullptr)
    return nullptr;
  return scratch_.emplace_back(std::move(memory)).memory();
}

void script::start(request& promise, shard& home) {
  promise.begin(home.index());
  finish(promise, home);
}

void script::finish(request& promise, shard& home) {
  promise.hold({});
  auto* const work = new performance(home, promise, std::exchange(steps_, {}));
  for (const cuda::place& place : std::exchange(places_, {}))
    work->work_on(place, order::after_default_stream);
  work->start();
}

} // namespace missive::device
