#include "actors/wire/inbound.hpp"

#include "actors/engine.hpp"
#include "actors/remote/proxy.hpp"
#include "actors/wire/received_message.hpp"
#include "actors/wire/transfers.hpp"
#include "runtime/progress/shard.hpp"

#include <bit>

namespace missive::actors {
namespace {

// Then the actors get their turn.
constexpr int frames_a_call = 8;

} // namespace

/// All that comes from one rank. Only the holder of the lock may call it.
class inbound::stream {
public:
  stream(inbound& parent, int rank)
      : parent_(parent), engine_(parent.engine_), rank_(rank), accounts_(engine_, rank) {}

  void accept(record_head head, byte_view payload, direct_call* first) {
    ++accepted_;
    if (head.kind == record_kind::attachment) [[unlikely]]
      fetch(take<std::uint64_t>(payload));
    else if (!held_.empty()) [[unlikely]]
      held_.push_back({head, std::make_unique<transfer>(detail::shared_bytes(payload))});
    else
      handle(head, payload, first);
  }

  /// Makes the next message on the route of the last direct call while there is time, which takes
  /// an allocation and two locked instructions off its way.
  void prepare() {
    if (const auto& [debtor, sender, types] = routes_[spare_route_]; debtor && !spare_)
      spare_ = received_message::make(*types, sender, debtor);
  }

  /// Drops what waits behind an attachment.
  void abandon() {
    parent_.inherited_.add(accepted_);
    parent_.handled_.add(held_.size());
    if (!held_.empty())
      leave_to_runtime(std::exchange(held_, {}));
  }

  void close() {
    spare_.reset();
    routes_ = {};
    accounts_.clear();
    if (!held_.empty())
      leave_to_runtime(std::move(held_));
  }

private:
  struct route {
    ref<account> debtor;
    caf::strong_actor_ptr sender;
    const signature* types = nullptr;
  };

  /// An attachment on its way, or a record that waits behind one.
  struct held_record {
    record_head head;
    std::unique_ptr<transfer> contents;
    /// Of an attachment, as its sender counted it.
    std::size_t bytes = 0;
  };

  /// Stands for an attachment that a GPU has lost. Its message then fails to load, as any other.
  [[nodiscard]] detail::shared_bytes lost(const char* why) const {
    log_line(format("rank {}: cannot receive a device_buffer from rank {}: {}", engine_.rank, rank_,
                    why));
    return detail::shared_bytes(1);
  }

  [[nodiscard]] detail::shared_bytes room_for(std::uint64_t size) const {
    if ((size & gpu_attachment) == 0)
      return detail::shared_bytes(size);
    try {
      return detail::shared_bytes::on_gpu(size - gpu_attachment, 1, true);
    } catch (const error& problem) {
      return lost(problem.what());
    }
  }

  void fetch(std::uint64_t size) {
    auto started = std::make_unique<transfer>(room_for(size));
    start_receive(started->promise, engine_.bulk->from(rank_, 0), started->memory());
    held_.push_back({record_kind::attachment, std::move(started), size & ~gpu_attachment});
    if (held_.size() == 1)
      release_held();
  }

  void release_held() {
    for (; !held_.empty(); held_.pop_front()) {
      auto& [head, contents, bytes] = held_.front();
      if (head.kind != record_kind::attachment) {
        handle(head, contents->data.view(), nullptr);
      } else if (!contents->promise.is_done()) {
        return engine_.pending.when_done(contents->promise, [this] {
          const std::scoped_lock lock(parent_.lock_);
          release_held();
        });
      } else {
        if (contents->promise.outcome == errc::rank_failed)
          return parent_.cut_off(rank_);
        if (contents->promise.outcome == errc::device)
          contents->data = lost(contents->promise.cause);
        // Only a lost one has too little room.
        else if (contents->promise.outcome != errc::truncated)
          require_success(contents->promise);
        lost_bytes_ += bytes - contents->data.view().size();
        attachments_.push_back(std::move(contents->data));
        parent_.handled_.add();
      }
    }
  }

  void handle(record_head head, byte_view payload, direct_call* first) {
    detail::shared_bytes detached;
    if (head.is_detached) [[unlikely]] {
      detached = std::move(attachments_.at(attachments_.size() - 1));
      attachments_.pop_back();
      payload = detached.view();
    }
    if (head.kind != record_kind::message) [[unlikely]]
      handle_control(head, payload);
    else if (deliver(head, payload, first))
      return;
    parent_.handled_.add();
  }

  /// Returns whether `first` took the message.
  bool deliver(record_head head, byte_view payload, direct_call* first) {
    const auto& [debtor, sender, types] = routes_[head.route];
    std::size_t bytes = payload.size() + std::exchange(lost_bytes_, 0);
    for (const detail::shared_bytes& each : attachments_)
      bytes += each.view().size();
    const std::uint64_t number = head.id_words == 0   ? 0
                                 : head.id_words == 1 ? take<std::uint32_t>(payload)
                                                      : take<std::uint64_t>(payload);
    const caf::message_id id{number | std::uint64_t{head.id_flags} << id_flags_shift};
    if (!debtor) [[unlikely]] {
      attachments_.clear();
      bounce(sender, id);
      return false;
    }
    if (engine_.losses.are_possible() && id.is_response()) [[unlikely]]
      engine_.losses.note_response(debtor->receiver()->id(), id);
    auto fresh = spare_ && spare_route_ == head.route
                     ? std::move(spare_)
                     : received_message::make(*types, sender, debtor);
    fresh->mid = id;
    fresh->cost = window_cost(bytes);
    if (types->plain_size == payload.size() && !head.has_stages && !types->problem) [[likely]] {
      fresh->fill(payload.data());
    } else if (caf::error problem = decode(*fresh, *types, head, payload)) {
      report_undeliverable(engine_, *fresh, debtor->receiver(), std::move(problem));
      return false;
    }
    caf::mailbox_element_ptr message = std::move(fresh);
    if (first != nullptr && debtor->scheduled() != nullptr &&
        first->try_take(*debtor->scheduled(), message)) {
      // Only a route that is used twice in a row is worth preparing.
      if (std::exchange(spare_route_, head.route + 0U) == head.route)
        parent_.caller_ = this;
      else
        spare_.reset();
      return true;
    }
    // Held records can't be overtaken here, since an attachment's record ends its frame.
    if (first != nullptr && first->actor != nullptr && first->actor == debtor->scheduled() &&
        id.is_normal_message())
      first->add(std::move(message));
    else
      debtor->receiver()->enqueue(std::move(message), nullptr);
    return false;
  }

  [[gnu::noinline]] caf::error decode(received_message& message, const signature& types,
                                      record_head head, byte_view payload) {
    reader source(engine_.known->context(), payload, attachments_);
    caf::error problem = source.run([&] {
      return caf::error::eval([&] { return types.problem; },
                              [&] { return head.has_stages ? source(message.stages) : caf::none; },
                              [&] { return message.fill(source); });
    });
    attachments_.clear();
    if (!problem && source.bytes_left() != 0)
      problem = failure(caf::sec::unexpected_message,
                        "the message has {} bytes more than its types take", source.bytes_left());
    if (problem)
      problem.context() += caf::make_message(
          format("in the message {} from rank {} to rank {}", types.text, rank_, engine_.rank));
    return problem;
  }

  [[gnu::noinline]] void handle_control(record_head head, byte_view payload) {
    directory& known = *engine_.known;
    switch (head.kind) {
    case record_kind::signature:
      signatures_.emplace_back(*engine_.system, payload);
      return;
    case record_kind::route: {
      const auto named = take<route_definition>(payload);
      spare_.reset();
      routes_[head.route] = {accounts_.find(named.receiver),
                             known.find(named.sender_rank, named.sender),
                             &signatures_.at(named.signature)};
      return;
    }
    case record_kind::watch:
      return known.on_watch(rank_, take<caf::actor_id>(payload));
    case record_kind::down:
      return known.on_down(rank_, payload);
    case record_kind::link:
    case record_kind::unlink:
      return mirror_link(known, rank_, take<actor_pair>(payload), head.kind == record_kind::link);
    case record_kind::credit:
      return engine_.flow.on_credit(rank_, take<repayment>(payload));
    case record_kind::probe:
      return engine_.flow.on_probe(rank_, take<stall_probe>(payload));
    case record_kind::overdraft:
      return engine_.flow.on_overdraft(take<wait_edge>(payload));
    case record_kind::death: {
      const auto dead = take<int>(payload);
      engine_.require_rank(dead, "a notice of death");
      parent_.cut_off(dead);
      return engine_.losses.on_death(dead);
    }
    default:
      fail(errc::peer_failed, "rank {} sent an unknown record of actor traffic", rank_);
    }
  }

  inbound& parent_;
  engine& engine_;
  int rank_;
  std::uint64_t accepted_ = 0;
  std::deque<held_record> held_;
  /// For the next message.
  attachment_list attachments_;
  /// What the sender counted for those of them that a GPU has lost.
  std::size_t lost_bytes_ = 0;
  /// Messages point at these, so they stay until the actor system is gone.
  std::deque<signature> signatures_;
  ledger accounts_;
  received_message::pointer spare_;
  unsigned spare_route_ = 0;
  std::array<route, route_count> routes_;
};

inbound::inbound(engine& home)
    : engine_(home), intake_(std::make_unique_for_overwrite<intake>()),
      streams_(static_cast<std::size_t>(home.size)) {
  intake_->promise.done = true;
}

inbound::~inbound() = default;

bool inbound::receive(direct_call* first) {
  const std::unique_lock lock(lock_, std::try_to_lock);
  if (!lock)
    return false;
  const never_stall guard;
  int frames = 0;
  for (; frames < frames_a_call && (first == nullptr || first->actor == nullptr); ++frames) {
    if (std::exchange(is_spent_, false)) {
      start_receive(intake_->promise, engine_.frames->from(any_source, missive::any_tag),
                    make_buffer(intake_->frame.data(), intake_->frame.size()));
      if (caller_ != nullptr)
        std::exchange(caller_, nullptr)->prepare();
      if (!has_work())
        engine_.home.poll(shard::poller::waiter);
    }
    if (!has_work())
      break;
    is_spent_ = true;
    handle_frame(first);
  }
  return frames > 0;
}

inline void inbound::handle_frame(direct_call* first) {
  const request& arrived = intake_->promise;
  if (arrived.outcome != errc::ok) [[unlikely]]
    return arrived.outcome == errc::rank_failed ? cut_off(arrived.label.source)
                                                : require_success(arrived);
  std::unique_ptr<stream>& place = streams_[static_cast<std::size_t>(arrived.label.source)];
  if (!place) [[unlikely]] {
    if (cut_off_.contains(arrived.label.source))
      return;
    place = std::make_unique<stream>(*this, arrived.label.source);
  }
  stream* const source = place.get();
  const auto head = std::bit_cast<record_head>(arrived.label.tag);
  byte_view frame(intake_->frame.data(), arrived.bytes);
  if (head.kind != record_kind::batch)
    return source->accept(head, frame, first);
  while (!frame.empty()) {
    const auto entry = take<batch_entry>(frame);
    source->accept(entry.head, take_bytes(frame, entry.size), first);
  }
}

void inbound::cut_off(int rank) {
  const auto [place, is_new] =
      cut_off_.try_emplace(rank, std::move(streams_[static_cast<std::size_t>(rank)]));
  if (is_new && place->second)
    place->second->abandon();
}

void inbound::close() noexcept {
  for (const auto& [rank, each] : cut_off_)
    if (each)
      each->close();
  for (const auto& each : streams_)
    if (each)
      each->close();
  if (!has_work())
    cancel(engine_.runtime, intake_->promise);
  if (!has_work())
    leave_to_runtime(std::move(intake_));
}

} // namespace missive::actors
