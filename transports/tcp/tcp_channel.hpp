#pragma once

#include "transports/tcp/burst_gauge.hpp"
#include "transports/tcp/frame_reader.hpp"

namespace missive::tcp {

class tcp_endpoint;

/// Frames over one socket. It is full only while it has no socket yet or waits for the socket to
/// have room, so a poll is what ends that. Once the peer is gone it swallows what it is given.
class tcp_channel final : public channel {
public:
  tcp_channel(tcp_endpoint& home, peer_id peer) noexcept;

  [[nodiscard]] std::byte* reserve(std::size_t size) noexcept override;
  void commit(std::uint8_t kind, std::size_t size, frame_header header) noexcept override;
  [[nodiscard]] bool try_send(std::uint8_t kind, frame_header header, const std::byte* payload,
                              std::size_t size) noexcept override;
  [[nodiscard]] bool lend(std::uint8_t kind, const std::byte* data,
                          std::size_t size) noexcept override;
  void expect_loan() noexcept override { expects_loan_ = true; }
  void forget_loan() noexcept override { loan_ = {}; }
  /// Any bytes that arrive nudge the peer.
  void nudge() noexcept override { write_unless_blocked(); }
  [[nodiscard]] channel_tally tally() const noexcept override {
    return {written_ + (end_ - begin_) + loan_.size(), read_};
  }

  // For the endpoint.

  void attach(int socket) noexcept;
  [[nodiscard]] peer_id peer() const noexcept { return peer_; }
  [[nodiscard]] int socket() const noexcept { return socket_; }
  [[nodiscard]] bool is_blocked() const noexcept { return is_blocked_; }
  [[nodiscard]] bool is_closed() const noexcept { return is_closed_; }
  /// Whether frames may be left that the socket no longer has.
  [[nodiscard]] bool has_unread() const noexcept { return has_unread_; }
  [[nodiscard]] bool is_flushed() noexcept;

  /// Returns whether anything had arrived.
  bool read();
  void write() noexcept;
  void end_burst() noexcept;

private:
  /// Beyond this, writing more at once saves nothing and keeps the peer waiting.
  static constexpr std::size_t batch_bytes = 64 << 10;
  static constexpr std::size_t capacity = batch_bytes + 2 * largest_frame;

  void append(const frame_prefix& prefix) noexcept;
  void write_unless_blocked() noexcept;
  void set_blocked(bool blocked) noexcept;
  [[nodiscard]] bool read_socket();
  void close();

  tcp_endpoint& home_;
  peer_id peer_;
  int socket_ = -1;
  bool is_blocked_ = false;
  bool is_closed_ = false;
  bool has_unread_ = false;
  bool expects_loan_ = false;
  burst_gauge burst_;

  /// What waits to be written: these bytes of `output_`, and then the loan.
  std::size_t begin_ = first_index;
  std::size_t end_ = first_index;
  std::span<const std::byte> loan_;
  /// How far `end_` may go; 0 while nothing may be added.
  std::size_t limit_ = 0;
  /// Bytes that the socket has taken and given.
  std::uint64_t written_ = 0;
  std::uint64_t read_ = 0;

  // Only the pages of these that get used take memory.
  alignas(frame_alignment) std::array<std::byte, capacity> output_;
  frame_reader input_;
};

} // namespace missive::tcp
