#pragma once

#include "transports/verbs/frame_stream.hpp"
#include "transports/verbs/reader.hpp"

#include <array>
#include <optional>
#include <unordered_map>

namespace missive::verbs {

class verbs_channel;

/// What a shard's channels have in common, once it has met a peer.
struct channel_home {
  channel_home(device& card, unsigned index) : nic(card), shard(index), queues(card) {}

  /// Hands the completions of sends and reads to their channels. Calls no sink.
  void collect_sends() noexcept;

  device& nic;
  unsigned shard;
  shard_queues queues;
  std::unordered_map<std::uint32_t, verbs_channel*> by_number;
  /// The channels with frames or reads that haven't been posted, or reads to report.
  std::vector<verbs_channel*> waiting;
  /// Whether anything has happened since they were last resumed.
  bool may_resume = false;
  /// Where a frame is put together that is sent inline.
  alignas(frame_prefix) std::array<std::byte, queue_pair::largest_inline> scratch;
};

/// A reliable connection to one peer. It takes frames from the start, and holds a packet's worth of
/// them whenever the queue pair can't.
class verbs_channel final : public channel {
public:
  verbs_channel(channel_home& home, peer_id peer) noexcept;

  [[nodiscard]] std::byte* reserve(std::size_t size) noexcept override;
  void commit(std::uint8_t kind, std::size_t size, frame_header header) noexcept override;
  [[nodiscard]] bool try_send(std::uint8_t kind, frame_header header, const std::byte* payload,
                              std::size_t size) noexcept override;
  /// Any frame makes a completion event at a peer that has stopped polling, and that is a nudge.
  void nudge() noexcept override {}
  [[nodiscard]] channel_tally tally() const noexcept override {
    return {sent_, received_, !reader_.is_idle()};
  }

  [[nodiscard]] bool can_pin(const std::byte* data, std::size_t bytes, bool is_on_gpu) override;
  [[nodiscard]] remote_memory pin(std::uint32_t name, const std::byte* data,
                                  std::size_t bytes) override;
  void withdraw(std::uint32_t name) noexcept override { exposed_.erase(name); }
  [[nodiscard]] reach reaches(const remote_memory& remote) override;
  void start_get(std::byte* to, const remote_memory& from, std::size_t bytes) override;

  // For the endpoint.

  /// Each end sends its calling card on the control connection, and one more byte once it has
  /// connected to the other's: a packet that came before that would be lost.
  void start_handshake(int socket) noexcept;
  /// Reads what the peer has said. Returns whether it has more to say.
  [[nodiscard]] bool continue_handshake() noexcept;
  [[nodiscard]] int socket() const noexcept { return socket_; }

  void on_received(const ibv_wc& completion);
  void on_sent(const ibv_wc& completion) noexcept;
  /// For a channel that was taken off `channel_home::waiting`.
  void resume();
  [[nodiscard]] bool is_flushed() noexcept;

private:
  enum class stage : std::uint8_t { awaiting_card, awaiting_peer, open, lost };
  enum class route : std::uint8_t { inline_send, packet, backlog };
  struct alignas(frame_prefix) backlog_bytes : std::array<std::byte, pin_plan::largest_packet> {};

  [[nodiscard]] std::byte* place_at_once(std::size_t bytes) noexcept;
  [[nodiscard]] std::byte* place_after_backlog(std::size_t bytes) noexcept;
  void send_backlog();
  void post_what_waits() noexcept;
  void say(const void* words, std::size_t bytes) const;
  [[nodiscard]] bool succeeded(const ibv_wc& completion) noexcept;
  /// Runs `action`, whose failure is the connection's.
  template <class Action>
  void attempt(Action action) noexcept;
  [[nodiscard]] bool peer_has_ended() const noexcept;
  void lose(std::string_view reason) noexcept;

  channel_home& home_;
  peer_id peer_;
  stage stage_ = stage::awaiting_card;
  route route_ = route::backlog;
  bool is_enlisted_ = false;
  /// The frame that is reserved.
  std::byte* frame_ = nullptr;

  std::unique_ptr<backlog_bytes> backlog_;
  std::size_t backlog_start_ = 0;
  std::size_t backlog_end_ = 0;
  /// Bytes of the stream of frames.
  std::uint64_t sent_ = 0;
  std::uint64_t received_ = 0;
  frame_parser parser_;
  reader reader_;
  std::unordered_map<std::uint32_t, pinned> exposed_;

  int socket_ = -1;
  std::size_t heard_ = 0;
  std::array<std::byte, sizeof(calling_card) + 1> greeting_{};
  // Last, so that the device stops before any memory is unpinned.
  std::optional<queue_pair> pair_;
};

} // namespace missive::verbs
