#pragma once

#include "actors/support.hpp"
#include "actors/wire/records.hpp"

#include <caf/fwd.hpp>

#include <vector>

namespace missive::actors {

class engine;
class proxy;

/// Turns messages into records, and sends records to other ranks in one order for each. It never
/// waits. Any thread may call it.
class outbound {
public:
  explicit outbound(engine& home);
  ~outbound();

  /// The later messages of a worker's turn may stay until the turn ends, to leave together.
  /// `content` and `token` are the message's, which saves virtual calls.
  [[nodiscard]] caf::error send(proxy& receiver, const caf::mailbox_element& message,
                                const caf::type_erased_tuple& content, std::uint32_t token);

  void post(int rank, record_kind kind, byte_view payload);

  /// Sends the messages that have stayed.
  void flush_all();

  /// From now on it drops everything.
  void close() noexcept { is_closed_ = true; }

  [[nodiscard]] std::uint64_t records_sent() const noexcept;

private:
  class stream;

  [[nodiscard]] stream& stream_to(int rank);
  [[nodiscard]] caf::error serialize_and_send(proxy& receiver, const caf::mailbox_element& message,
                                              record_head head, byte_view id);

  engine& engine_;
  /// Each is made on first use, and owned.
  std::vector<std::atomic<stream*>> streams_;
  std::atomic<bool> is_closed_{false};
};

} // namespace missive::actors
