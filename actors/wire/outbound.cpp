#include "actors/wire/outbound.hpp"

#include "actors/biased_lock.hpp"
#include "actors/engine.hpp"
#include "actors/remote/proxy.hpp"
#include "actors/wire/codec.hpp"
#include "actors/wire/signature.hpp"
#include "actors/wire/transfers.hpp"

#include <bit>

namespace missive::actors {
namespace {

using type_list = std::vector<caf::rtti_pair>;

/// A type token holds 6 bits of each of the last types: CAF's number, or zero for a user's type.
constexpr std::size_t types_in_token = 5;
constexpr unsigned token_bits = 6;
constexpr std::uint32_t token_mask = (1U << token_bits) - 1;

bool has_types(const caf::type_erased_tuple& content, const type_list& types) noexcept {
  if (content.size() != types.size())
    return false;
  for (std::size_t index = 0; index < types.size(); ++index)
    if (content.type(index) != types[index])
      return false;
  return true;
}

/// A message's token says all about its types if it has a few numbers only. This goes in the upper
/// half for any other.
std::uint64_t digest_of_types(const caf::type_erased_tuple& content) noexcept {
  std::uint64_t digest = 0;
  for (std::size_t index = 0; index < content.size(); ++index)
    digest = 31 * digest + reinterpret_cast<std::uintptr_t>(content.type(index).second);
  return (digest | 1) << 32;
}

/// Returns the worker that will flush the message, or null if it must leave now.
worker* batching_worker(engine& home, const caf::mailbox_element& message) noexcept {
  worker* const self = worker::in_turn();
  if (self == nullptr || !self->count_send() || never_stall::applies() ||
      &self->pool() != &home.workers)
    return nullptr;
  // A blocking actor inside a handler is about to wait for the answer.
  const bool sender_blocks =
      message.sender && message.sender->get()->getf(caf::abstract_actor::is_blocking_flag);
  return sender_blocks ? nullptr : self;
}

} // namespace

/// All that goes to one rank.
class outbound::stream {
public:
  [[gnu::noinline]] stream(engine& home, int rank)
      : engine_(home), frames_(home.frames->to(rank, 0)), bulk_(home.bulk->to(rank, 0)),
        transfers_(home) {}

  /// `types` is the token, and `digest_of_types` if need be.
  caf::error send(proxy& receiver, const caf::mailbox_element& message, std::uint64_t types,
                  record_head head, byte_view payload,
                  std::span<detail::shared_bytes> attachments) {
    worker* const batcher = batching_worker(engine_, message);
    const std::scoped_lock lock(lock_);
    const std::size_t number = route_number(receiver, message, types);
    if (!routes_[number].serves(receiver, message, types)) [[unlikely]] {
      if (caf::error problem = define_route(number, receiver, message))
        return problem;
      routes_[number].digest = types;
    }
    head.route = number;
    std::size_t bytes = payload.size();
    for (detail::shared_bytes& each : attachments) {
      bytes += each.view().size();
      attach(std::move(each));
    }
    receiver.charge(window_cost(bytes));
    if (batcher == nullptr || !attachments.empty() || payload.size() >= full_batch) {
      put_last(head, payload);
    } else {
      put(head, payload);
      if (!has_stayers_.load(std::memory_order_relaxed) || last_batcher_ != batcher) {
        has_stayers_.store(true, std::memory_order_relaxed);
        last_batcher_ = batcher;
        batcher->after_turn([this] { flush(); });
      }
    }
    return {};
  }

  void post(record_kind kind, byte_view payload) {
    const std::scoped_lock lock(lock_);
    put_last(kind, payload);
  }

  void flush() {
    if (!has_stayers_.load(std::memory_order_relaxed))
      return;
    const std::scoped_lock lock(lock_);
    has_stayers_.store(false, std::memory_order_relaxed);
    send_batch();
  }

  tally records;

private:
  struct route {
    [[nodiscard]] bool serves(const proxy& to, const caf::mailbox_element& message,
                              std::uint64_t wanted) const noexcept {
      return receiver == to.remote_id() && sender.get() == message.sender.get() &&
             digest == wanted && (wanted <= UINT32_MAX || has_types(message.content(), *types));
    }

    caf::actor_id receiver = caf::invalid_actor_id;
    /// Being weak, it keeps only the address from being reused.
    caf::weak_actor_ptr sender;
    const type_list* types = nullptr;
    std::uint64_t digest = 0;
  };

  static std::size_t route_number(const proxy& receiver, const caf::mailbox_element& message,
                                  std::uint64_t types) noexcept {
    // Actors with consecutive ids get different routes.
    return (receiver.remote_id() + 37 * (message.sender ? message.sender->id() : 0) +
            ((types * 0x9e3779b97f4a7c15) >> 56)) %
           route_count;
  }

  [[gnu::noinline]] caf::error define_route(std::size_t number, const proxy& receiver,
                                            const caf::mailbox_element& message) {
    const caf::type_erased_tuple& content = message.content();
    scratch_types_.clear();
    for (std::size_t index = 0; index < content.size(); ++index)
      scratch_types_.push_back(content.type(index));
    auto known = signatures_.find(scratch_types_);
    if (known == signatures_.end()) {
      auto names = name_types(*engine_.system, content);
      if (!names)
        return std::move(names.error());
      known = signatures_.emplace(scratch_types_, signatures_.size()).first;
      put(record_kind::signature, std::as_bytes(std::span(*names)));
    }
    route_definition definition{receiver.remote_id(), caf::invalid_actor_id, 0, known->second};
    if (const auto rank =
            message.sender ? engine_.known->rank_of(message.sender->node()) : std::nullopt) {
      engine_.known->expect_watcher(message.sender);
      definition.sender = message.sender->id();
      definition.sender_rank = *rank;
    }
    put({record_kind::route, number}, bytes_of(definition));
    routes_[number] = {receiver.remote_id(), message.sender.get(), &known->first};
    return {};
  }

  [[gnu::noinline]] void attach(detail::shared_bytes data) {
    const std::uint64_t size = data.view().size() | (data.is_on_gpu() ? gpu_attachment : 0);
    // The peer posts its receive on this record, and is spared a copy if that comes first.
    put_last(record_kind::attachment, bytes_of(size));
    transfers_.send(bulk_, std::move(data));
  }

  /// Adds a record to the batch.
  void put(record_head head, byte_view payload) {
    if (payload.size() > largest_payload) [[unlikely]] {
      attach(detail::shared_bytes(payload));
      head.is_detached = 1;
      payload = {};
    }
    records.add();
    const batch_entry entry{head, static_cast<std::uint32_t>(payload.size())};
    std::byte* const place = batch_.data() + batch_size_;
    std::memcpy(place, &entry, sizeof entry);
    std::ranges::copy(payload, place + sizeof entry);
    batch_size_ += sizeof entry + payload.size();
    if (batch_size_ >= full_batch)
      send_batch();
  }

  /// Sends a record, and all before it.
  void put_last(record_head head, byte_view payload) {
    if (batch_size_ == 0 && payload.size() <= largest_payload) [[likely]] {
      records.add();
      return send_frame(head, payload);
    }
    put(head, payload);
    send_batch();
  }

  [[gnu::noinline]] void send_batch() {
    if (batch_size_ != 0)
      send_frame(record_kind::batch, {batch_.data(), std::exchange(batch_size_, 0)});
  }

  void send_frame(record_head head, byte_view payload) {
    recipient to = frames_;
    to.label.tag = std::bit_cast<std::int32_t>(head);
    if (!try_send(to, make_buffer(payload.data(), payload.size()))) [[unlikely]]
      transfers_.send(to, detail::shared_bytes(payload));
  }

  engine& engine_;
  const recipient frames_;
  const recipient bulk_;
  biased_lock lock_{&engine_};
  std::size_t batch_size_ = 0;
  /// Set while a worker is due to flush.
  std::atomic<bool> has_stayers_{false};
  const worker* last_batcher_ = nullptr;
  transfer_queue transfers_;
  std::map<type_list, std::uint32_t> signatures_;
  type_list scratch_types_;
  std::array<route, route_count> routes_;
  std::array<std::byte, largest_frame> batch_;
};

outbound::outbound(engine& home) : engine_(home), streams_(static_cast<std::size_t>(home.size)) {}

outbound::~outbound() {
  for (const auto& each : streams_)
    delete each.load();
}

outbound::stream& outbound::stream_to(int rank) {
  std::atomic<stream*>& place = streams_[static_cast<std::size_t>(rank)];
  stream* found = place.load(std::memory_order_acquire);
  if (found == nullptr) [[unlikely]] {
    auto fresh = std::make_unique<stream>(engine_, rank);
    if (place.compare_exchange_strong(found, fresh.get()))
      found = fresh.release();
  }
  return *found;
}

[[gnu::flatten]] caf::error outbound::send(proxy& receiver, const caf::mailbox_element& message,
                                           const caf::type_erased_tuple& content,
                                           std::uint32_t token) {
  if (is_closed_.load(std::memory_order_relaxed)) [[unlikely]]
    return {};
  const std::uint64_t id = message.mid.integer_value();
  const std::uint64_t number = id & caf::message_id::request_id_mask;
  record_head head;
  head.id_flags = id >> id_flags_shift;
  head.id_words = number == 0 ? 0 : number <= UINT32_MAX ? 1 : 2;

  std::array<std::byte, 8 * (types_in_token + 1)> plain;
  static_assert(std::endian::native == std::endian::little);
  std::memcpy(plain.data(), &number, sizeof number);
  const byte_view id_bytes(plain.data(), 4 * head.id_words);

  const std::size_t count = content.size();
  if (count > types_in_token || !message.stages.empty()) [[unlikely]]
    return serialize_and_send(receiver, message, head, id_bytes);
  std::size_t size = id_bytes.size();
  for (std::size_t index = 0; index < count; ++index) {
    const std::size_t width = plain_sizes[token >> token_bits * (count - 1 - index) & token_mask];
    if (width == 0)
      return serialize_and_send(receiver, message, head, id_bytes);
    copy_plain(plain.data() + size, content.get(index), width);
    size += width;
  }
  return stream_to(receiver.rank()).send(receiver, message, token, head, {plain.data(), size}, {});
}

[[gnu::noinline]] caf::error outbound::serialize_and_send(proxy& receiver,
                                                          const caf::mailbox_element& message,
                                                          record_head head, byte_view id) {
  attachment_list attachments;
  writer sink(engine_.known->context(), &attachments);
  const caf::type_erased_tuple& content = message.content();
  head.has_stages = !message.stages.empty();
  if (caf::error problem = find_unnamed_type(*engine_.system, content))
    return problem;
  caf::error problem = sink.run([&] {
    caf::error result = sink.apply_raw(id.size(), const_cast<std::byte*>(id.data()));
    if (head.has_stages)
      result = sink(message.stages);
    for (std::size_t index = 0; !result && index < content.size(); ++index) {
      engine_.known->expect_watcher(content, index);
      result = content.save(index, sink);
    }
    return result;
  });
  if (problem)
    return problem;
  return stream_to(receiver.rank())
      .send(receiver, message, content.type_token() | digest_of_types(content), head, sink.bytes(),
            attachments);
}

void outbound::post(int rank, record_kind kind, byte_view payload) {
  if (!is_closed_)
    stream_to(rank).post(kind, payload);
}

void outbound::flush_all() {
  for (const auto& each : streams_)
    if (stream* const opened = each.load(std::memory_order_acquire))
      opened->flush();
}

std::uint64_t outbound::records_sent() const noexcept {
  std::uint64_t total = 0;
  for (int rank = 0; const auto& each : streams_)
    if (const stream* const opened = each.load(std::memory_order_acquire);
        !engine_.losses.has_died(rank++) && opened != nullptr)
      total += opened->records.read();
  return total;
}

} // namespace missive::actors
