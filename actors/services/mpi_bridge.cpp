#include "actors/services/mpi_bridge.hpp"

#include "actors/engine.hpp"
#include "actors/remote/proxy.hpp"
#include "actors/services/numbers.hpp"
#include "actors/services/service.hpp"
#include "actors/wire/transfers.hpp"
#include "runtime/progress/shard.hpp"

#include <caf/sec.hpp>

namespace missive::actors {
namespace {

/// As a condition it holds while its unfinished sends fit in a window.
class mpi_destination final : public service, condition {
public:
  mpi_destination(caf::actor_config& config, engine& home, int rank, int tag)
      : service(config, home), to_(home.world->to(rank, tag)), transfers_(home) {}

  void enqueue(caf::mailbox_element_ptr message, caf::execution_unit* /*host*/) override {
    if (has_ended(*this))
      return bounce(message);
    std::optional<detail::shared_bytes> data = bytes_in(message->content());
    if (!data)
      return report_undeliverable(
          engine_, *message, nullptr,
          failure(caf::sec::unexpected_message,
                  "MPI can't receive {}: send one number, one string or one buffer of numbers",
                  message->content().stringify()));
    if (!holds())
      engine_.flow.stall(*this, nullptr, message->sender);
    transfers_.send(to_, std::move(*data));
    if (message->mid.is_request())
      answer(*message, {});
  }

private:
  static std::optional<detail::shared_bytes> bytes_in(const caf::type_erased_tuple& content) {
    if (content.match_elements<std::string>())
      return detail::shared_bytes(std::as_bytes(std::span(content.get_as<std::string>(0))));
    if (auto found = content.size() == 1 ? numbers::from(content, 0) : std::nullopt)
      return std::move(found->bytes);
    return std::nullopt;
  }

  [[nodiscard]] bool holds() const noexcept override { return transfers_.cost() < window; }

  recipient to_;
  transfer_queue transfers_;
};

/// Takes one matching message at a time, while its receiver has room. Those that it leaves fall
/// under the runtime's own back-pressure. Its steps in `completions` own it.
class forwarder : public std::enable_shared_from_this<forwarder> {
public:
  forwarder(engine& home, mpi_subscription wanted)
      : engine_(home), wanted_(std::move(wanted)),
        from_(home.world->from(wanted_.source, wanted_.tag)) {}

  ~forwarder() {
    if (current_)
      leave_to_runtime(std::move(current_));
  }

  /// Goes on when the receiver has room, and more messages than `seen` have arrived.
  void await_message(std::uint64_t seen) {
    engine_.pending.when(
        only_shard(from_.home->index()),
        [this, seen] {
          return receiver_has_ended() || (has_room() && from_.home->inbound().arrivals() != seen);
        },
        [self = shared_from_this()] { self->forward(); });
  }

  static constexpr std::uint64_t none_seen = UINT64_MAX;

private:
  using debt = std::shared_ptr<std::atomic<std::size_t>>;

  /// Gives its room back when the receiver is done with it.
  class forwarded final : public caf::mailbox_element {
  public:
    forwarded(forwarder& origin, caf::message content, std::size_t cost)
        : mailbox_element(nullptr, caf::make_message_id(), {}), content_(std::move(content)),
          workers_(origin.engine_.workers), unhandled_(origin.unhandled_), cost_(cost) {
      *unhandled_ += cost;
    }
    ~forwarded() override {
      if (unhandled_->fetch_sub(cost_) >= window)
        workers_.notify();
    }

    caf::type_erased_tuple& content() override { return content_; }
    const caf::type_erased_tuple& content() const override { return content_; }
    caf::message move_content_to_message() override { return std::move(content_); }
    caf::message copy_content_to_message() const override { return content_; }

  private:
    caf::message content_;
    scheduler& workers_;
    debt unhandled_;
    std::size_t cost_;
  };

  [[nodiscard]] bool has_room() const noexcept { return *unhandled_ < window; }
  [[nodiscard]] bool receiver_has_ended() const noexcept {
    return has_ended(*wanted_.receiver->get());
  }

  void forward() {
    while (!receiver_has_ended()) {
      if (!has_room())
        return await_message(none_seen);
      const std::uint64_t seen = from_.home->inbound().arrivals();
      const auto found = claim_next();
      if (!found)
        return await_message(seen);
      current_ = std::make_unique<transfer>(detail::shared_bytes(found->bytes));
      start_receive(current_->promise, *found->claimed, current_->memory());
      if (!current_->promise.is_done())
        return engine_.pending.when_done(current_->promise, [self = shared_from_this()] {
          self->deliver();
          self->forward();
        });
      deliver();
    }
  }

  /// After a death or a revocation there may be nothing to wait for, which is no failure here.
  [[nodiscard]] std::optional<probed_message> claim_next() const try {
    return try_probe(engine_.runtime, from_, probe_mode::claim);
  } catch (const error& problem) {
    if (problem.code() != errc::rank_failed && problem.code() != errc::revoked)
      throw;
    return std::nullopt;
  }

  void deliver() {
    const std::unique_ptr<transfer> arrived = std::move(current_);
    if (arrived->promise.outcome == errc::rank_failed)
      return;
    require_success(arrived->promise);
    const auto [context, source, tag] = arrived->promise.label;
    const std::size_t bytes = arrived->data.view().size();
    caf::message content;
    if (bytes % wanted_.element_size == 0) {
      content = wanted_.wrap(source, tag, std::move(arrived->data));
    } else {
      const std::string text =
          format("MPI's message from rank {} with tag {} has {} bytes, which is no whole number of "
                 "{}-byte elements",
                 source, tag, bytes, wanted_.element_size);
      log_line(format("rank {}: {}", engine_.rank, text));
      content = caf::make_message(error_with_text(caf::sec::unexpected_message, text));
    }
    wanted_.receiver->enqueue(
        caf::mailbox_element_ptr(new forwarded(*this, std::move(content), window_cost(bytes))),
        nullptr);
  }

  engine& engine_;
  mpi_subscription wanted_;
  selector from_;
  std::unique_ptr<transfer> current_;
  debt unhandled_ = std::make_shared<std::atomic<std::size_t>>(0);
};

} // namespace

caf::actor make_mpi_destination(engine& home, int rank, int tag) {
  return home.make_service<mpi_destination>(rank, tag);
}

void start_forwarding(engine& home, mpi_subscription wanted) {
  std::make_shared<forwarder>(home, std::move(wanted))->await_message(forwarder::none_seen);
}

} // namespace missive::actors
