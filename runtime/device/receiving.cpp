#include "runtime/device/conversation.hpp"
#include "runtime/device/operations.hpp"
#include "runtime/device/transfers.hpp"
#include "runtime/progress/shard.hpp"

namespace missive::device {
namespace {

class receiving final : public conversation, private receive_proxy {
public:
  /// On a GPU. `post` starts the receive that is matched in its place.
  template <class Post>
  receiving(shard& home, request& promise, order how, Post post)
      : conversation(home, promise, role::receiver, region(promise.data)), is_delegated_(true) {
    work_on(memory_.place, how);
    catcher_.proxy = this;
    post(stand_in_, buffer{nullptr, memory_.data.bytes, nullptr}, &catcher_);
    promise.begin(home.index(), request::phase::delegated);
    promise.next = &stand_in_;
  }

  /// On the host, once it has been matched with a message from a GPU.
  receiving(shard& home, request& matched, const diversion& way)
      : conversation(home, matched, role::receiver, region(matched.data, {})),
        combine_(matched.combine) {
    follow(way);
  }

private:
  void land(const std::byte* piece, std::size_t size) noexcept override {
    landed_.reserve(stand_in_.bytes);
    landed_.insert(landed_.end(), piece, piece + size);
  }

  void follow(const diversion& way) noexcept override {
    way_ = way;
    is_diverted_ = true;
  }

  task run() override {
    if (is_delegated_) {
      co_await until(stand_in_);
      promise_.label = stand_in_.label;
      promise_.bytes = stand_in_.bytes;
      promise_.cancelled = stand_in_.cancelled;
      promise_.outcome = stand_in_.outcome;
    }
    memory_.data.bytes = promise_.bytes;
    if (!is_diverted_) {
      co_await copy(*this, memory_, region(make_buffer(landed_.data(), landed_.size()), {}));
      co_return;
    }
    bool has_data = false;
    if (!way_.is_pushed && combine_ == nullptr && is_open_to_network())
      co_await read_over_network(has_data);
    if (!has_data && !way_.is_from_device)
      co_await have_filled(has_data);
    else if (!has_data && !way_.is_pushed)
      co_await borrow(has_data);
    if (has_data)
      co_await tell({.kind = note::wish::done});
    else
      co_await stream(promise_.bytes, combine_);
  }

  task read_over_network(bool& has_data) {
    co_await tell({.kind = note::wish::pin, .bytes = memory_.data.bytes});
    note answer;
    co_await hear(answer);
    co_await await_fences(*this);
    if (has_failed() || answer.pinned.block.bytes < memory_.data.bytes)
      co_return;
    request reading;
    reading.begin(home().index());
    reading.hold(memory_.data);
    with_link([&](link& line) { line.start_read(reading, answer.pinned); });
    co_await until(reading);
    has_data = reading.outcome == errc::ok && !reading.direct_copy_failed;
  }

  task borrow(bool& has_data) {
    // Pinned memory has a context to copy in too.
    const region own = is_delegated_ || combine_ != nullptr ? memory_ : region(memory_.data);
    const bool could = !has_failed() && is_near() && own.place.owner != nullptr &&
                       own.data.bytes != 0 && (own.is_flat() || own.place.is_device);
    co_await tell({.kind = note::wish::lend, .agrees = could, .bytes = own.data.bytes});
    note answer;
    co_await hear(answer);
    if (could && answer.lent) {
      const borrowed source(*own.place.owner, way_, home(), *answer.lent, own.data.bytes);
      has_data = source.memory().has_value();
      if (has_data)
        co_await copy(*this, own, *source.memory());
    }
    if (!has_data)
      co_await await_fences(*this);
  }

  task have_filled(bool& has_data) {
    co_await await_fences(*this);
    const note wish{.kind = note::wish::fill, .bytes = memory_.data.bytes, .lent = lend(memory_)};
    if (!wish.lent || wish.bytes == 0)
      co_return;
    co_await tell(wish);
    note answer;
    co_await hear(answer);
    has_data = answer.agrees;
  }

  bool is_delegated_ = false;
  bool is_diverted_ = false;
  const combiner* combine_ = nullptr;
  combiner catcher_{};
  request stand_in_;
  std::vector<std::byte> landed_;
};

} // namespace

void start_receive(request& promise, selector from, order how) {
  const auto post = [&](request& stand_in, const buffer& nothing, const combiner* catcher) {
    missive::start_receive(stand_in, from, nothing, catcher);
  };
  (new receiving(*from.home, promise, how, post))->start();
}

void start_receive(request& promise, shard& home, arrival& claimed) {
  const auto post = [&](request& stand_in, const buffer& nothing, const combiner* catcher) {
    missive::start_receive(stand_in, claimed, nothing, catcher);
  };
  (new receiving(home, promise, order::after_default_stream, post))->start();
}

} // namespace missive::device

namespace missive {

void take_over_receive(shard& home, request& receive, const diversion& way) {
  if (receive.combine != nullptr && receive.combine->proxy != nullptr) {
    receive.combine->proxy->follow(way);
    receive.finish();
  } else {
    (new device::receiving(home, receive, way))->start_as_owner();
  }
}

} // namespace missive
