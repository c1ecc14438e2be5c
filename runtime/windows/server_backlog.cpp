// The orders that wait for messages or for a GPU, and those that came behind them.

#include "runtime/device/local.hpp"
#include "runtime/windows/errand.hpp"
#include "runtime/windows/server.hpp"

namespace missive::windows {
namespace {

using device::task;

class is_false final : public condition {
public:
  explicit is_false(const std::atomic<bool>& flag) noexcept : flag_(flag) {}
  [[nodiscard]] bool holds() const noexcept override { return !flag_.load(); }

private:
  const std::atomic<bool>& flag_;
};

/// Host memory that isn't cleared.
class staging {
public:
  explicit staging(std::size_t bytes)
      : memory_(new std::byte[bytes]), data_{memory_.get(), bytes} {}
  [[nodiscard]] const buffer& data() const noexcept { return data_; }

private:
  std::unique_ptr<std::byte[]> memory_; // NOLINT(modernize-avoid-c-arrays)
  buffer data_;
};

buffer start_of(buffer whole, std::size_t bytes) noexcept {
  whole.bytes = std::min(whole.bytes, bytes);
  return whole;
}

} // namespace

/// Works through one origin's backlog, and ends when that is empty.
class server::backlog_job final : public errand {
public:
  backlog_job(server& target, conversation& from) noexcept
      : errand(target.talks_.home), server_(target), team_(target.talks_.team), from_(from) {}

private:
  task run() override {
    for (const conversation::deferred* current = nullptr;;) {
      home().owner().run([&] { current = advance(current != nullptr); });
      if (current == nullptr)
        co_return;
      const order given(std::bit_cast<label>(current->header.first), current->header.second,
                        current->payload.data(), current->payload.size());
      co_await serve(given);
    }
  }

  /// The next order that a handler can't serve. It stays in the backlog, to hold up later ones.
  const conversation::deferred* advance(bool first_is_served) {
    auto& backlog = from_.backlog;
    if (first_is_served)
      backlog.pop_front();
    for (; !backlog.empty(); backlog.pop_front()) {
      const auto& [header, payload] = backlog.front();
      if (!server_.try_serve(from_, header, payload.data(), payload.size()))
        break;
    }
    const conversation::deferred* const current = backlog.empty() ? nullptr : &backlog.front();
    if (current == nullptr)
      server_.jobs_.fetch_sub(1);
    home().settle();
    return current;
  }

  task serve(const order& given) {
    const terms& sizes = given.sizes;
    const bool is_apart = sizes.is_apart != 0;
    failure_ = errc::ok;
    const staging layout(is_apart ? sizes.layout_bytes : 0);
    co_await receive(given, terms::layout, layout.data());
    located target;
    home().owner().run(
        [&] { target = server_.locate(given, is_apart ? layout.data().base : given.layout); });
    if (target.where == whereabouts::outside) {
      failure_ = errc::outside_window;
      target.data = {};
    }

    const bool is_staged = failure_ == errc::ok && (!is_apart || given.kind != access_kind::plain);
    const staging result(is_staged ? sizes.result_bytes : 0);
    if (is_staged) {
      const staging operand(is_apart ? sizes.operand_bytes : 0);
      co_await receive(given, terms::operand, operand.data());
      const buffer values =
          is_apart ? operand.data() : make_buffer(given.operand, sizes.operand_bytes);
      if (target.where == whereabouts::device)
        co_await combine_on_device(given, target.data, values, result.data());
      else if (failure_ == errc::ok)
        home().owner().run(
            [&] { combine(given.kind, given.how, target.data, values, result.data()); });
    } else {
      co_await receive(given, terms::operand, target.data);
    }
    co_await send_result(given, is_staged ? result.data() : target.data);

    home().owner().run([&] {
      if (failure_ != errc::ok)
        refuse(from_, given, failure_);
      else if (given.wants_answer)
        answer(from_, is_apart ? buffer{} : result.data());
      home().settle();
    });
  }

  /// Staged through the host, by one job at a time.
  task combine_on_device(const order& given, const buffer& target, const buffer& operand,
                         const buffer& result) {
    const is_false has_turn(server_.is_staging_);
    while (server_.is_staging_.exchange(true))
      co_await until(has_turn);
    if (given.kind != access_kind::swap && given.how.op == reduce_op::replace &&
        result.bytes == 0) {
      co_await copy(target, operand);
    } else {
      const staging values(target.bytes);
      co_await copy(values.data(), target);
      combine(given.kind, given.how, values.data(), operand, result);
      if (operand.bytes != 0)
        co_await copy(target, start_of(values.data(), operand.bytes));
    }
    server_.is_staging_.store(false);
    home().ring();
  }

  task copy(buffer to, buffer from) {
    if (failure_ != errc::ok)
      co_return;
    request copied;
    device::begin_local(copied, home());
    device::finish_with_copy(copied, home(), start_of(to, from.bytes), from);
    co_await end_of(copied);
  }

  /// A refused order's message is taken too, since its sender waits for that.
  task receive(const order& given, terms::message which, buffer into) {
    const terms& sizes = given.sizes;
    if (sizes.is_apart == 0 ||
        (which == terms::layout ? sizes.layout_bytes : sizes.operand_bytes) == 0)
      co_return;
    request message;
    start_receive(message, team_.from(from_.rank, sizes.tag + which), into);
    co_await end_of(message);
  }

  task send_result(const order& given, buffer result) {
    if (given.sizes.is_apart == 0 || given.sizes.result_bytes == 0)
      co_return;
    request message;
    start_send(message, team_.to(from_.rank, given.sizes.tag + terms::result),
               failure_ == errc::ok ? result : buffer{});
    co_await end_of(message);
  }

  task end_of(const request& step) {
    co_await until(step);
    if (failure_ == errc::ok)
      failure_ = step.outcome;
  }

  server& server_;
  const communicator& team_;
  conversation& from_;
  /// Of the order that is being served.
  errc failure_ = errc::ok;
};

void server::start_job(conversation& from) {
  (new backlog_job(*this, from))->start_as_owner();
}

} // namespace missive::windows
