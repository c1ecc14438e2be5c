#include "base/settings.hpp"
#include "runtime/device/conversation.hpp"
#include "runtime/device/operations.hpp"
#include "runtime/device/transfers.hpp"
#include "runtime/progress/shard.hpp"

#include <algorithm>
#include <utility>

namespace missive::device {
namespace {

class sending final : public conversation {
public:
  /// From a GPU. Announces the message, which so keeps its place among the caller's others.
  sending(request& promise, const recipient& to, const buffer& data, send_mode mode, order how)
      : conversation(*to.home, promise, role::sender, region(data)) {
    const auto eager_limit = static_cast<std::size_t>(process_settings().eager_limit);
    const bool is_pushed = mode == send_mode::standard && data.bytes <= eager_limit;
    way_ = {to.peer, is_pushed ? next_ticket() : 0, is_pushed, true};
    work_on(memory_.place, how);
    announcement_.token = way_.ticket;
    missive::start_send(announcement_, to, {nullptr, data.bytes, nullptr},
                        is_pushed ? send_mode::pushed : send_mode::pulled);
    promise.begin(home().index(),
                  is_pushed ? request::phase::committed : request::phase::delegated);
    promise.hold(data);
    promise.next = &announcement_;
  }

  /// From the host, once it has been matched with a receive on a GPU.
  sending(shard& home, request& matched, const diversion& way)
      : conversation(home, matched, role::sender, region(matched.data, {})) {
    way_ = way;
  }

private:
  task run() override {
    if (way_.is_pushed)
      co_await stream(memory_.data.bytes);
    if (way_.is_from_device) {
      co_await until(announcement_);
      inherit(announcement_);
      promise_.cancelled = announcement_.cancelled;
      if (way_.is_pushed || announcement_.cancelled || announcement_.outcome != errc::ok)
        co_return;
      way_.ticket = announcement_.token;
    }
    co_await serve();
  }

  task serve() {
    lease packed;
    note answer;
    for (note wish;;) {
      co_await hear(wish);
      if (std::exchange(answer, {}).pinned.block.bytes != 0)
        with_link([&](link& line) { line.wire().withdraw(pin_name()); });
      memory_.data.bytes = std::min<std::size_t>(memory_.data.bytes, wish.bytes);
      if (wish.kind == note::wish::pin) {
        co_await pin(answer.pinned);
      } else if (wish.kind == note::wish::lend) {
        co_await prepare_loan(wish.agrees, packed, answer.lent);
      } else if (wish.kind == note::wish::fill && wish.lent) {
        co_await fill_loan(*wish.lent, answer.agrees);
      } else {
        if (wish.kind == note::wish::stream)
          co_await stream(memory_.data.bytes);
        co_return;
      }
      co_await tell(answer);
    }
  }

  /// The tokens of ordinary messages, which name their pinned data, are small numbers.
  [[nodiscard]] std::uint32_t pin_name() const noexcept { return ~way_.ticket; }

  task pin(remote_memory& pinned) {
    if (!is_open_to_network())
      co_return;
    co_await await_fences(*this);
    if (!has_failed())
      with_link([&](link& line) {
        pinned = line.wire().pin(pin_name(), memory_.data.base, memory_.data.bytes);
      });
  }

  /// Data with gaps is packed on the GPU, and that copy is lent.
  task prepare_loan(bool is_wanted, lease& packed, std::optional<loan>& lent) {
    region flat = memory_;
    if (is_wanted && is_near() && !flat.is_flat() && flat.has_kernels() &&
        packed.take(*flat.place.owner, cuda::resource::device_memory, flat.data.bytes) == nullptr) {
      flat.data = make_buffer(packed.memory(), flat.data.bytes);
      co_await copy(*this, flat, memory_);
    }
    co_await await_fences(*this);
    if (is_wanted)
      lent = lend(flat);
  }

  /// Pinned memory goes straight to the receiver's GPU.
  task fill_loan(loan lent, bool& is_filled) {
    const region own(memory_.data);
    if (own.place.owner == nullptr || !own.is_flat() || !is_near())
      co_return;
    const borrowed target(*own.place.owner, way_, home(), lent, own.data.bytes);
    if (target.memory())
      co_await copy(*this, *target.memory(), own);
    is_filled = target.memory() && !has_failed();
  }

  request announcement_;
};

} // namespace

void start_send(request& promise, const recipient& to, const buffer& data, send_mode mode,
                order how) {
  (new sending(promise, to, data, mode, how))->start();
}

} // namespace missive::device

namespace missive {

void take_over_send(shard& home, request& send, peer_id peer, std::uint32_t ticket) {
  if (send.mode == send_mode::pulled) {
    send.token = ticket;
    send.finish();
  } else {
    (new device::sending(home, send, {peer, ticket, false, false}))->start_as_owner();
  }
}

} // namespace missive
