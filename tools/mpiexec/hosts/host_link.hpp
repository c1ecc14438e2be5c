#pragma once

#include "base/unique_fd.hpp"
#include "tools/mpiexec/event_set.hpp"
#include "tools/mpiexec/hosts/frames.hpp"

#include <array>

namespace missive {

/// One end of the connection between an agent and its parent. It never blocks. It carries the
/// standard files too, each within a window, so that a slow reader never holds up other frames.
class host_link {
public:
  host_link(unique_fd incoming, unique_fd outgoing);

  /// Starts sending heartbeats, and makes `is_silent` true after this long without a word.
  void expect_life_within(std::chrono::milliseconds limit);

  /// Sends what `source` gives as the standard file `file`.
  void forward(int file, unique_fd source);
  /// Writes what comes for the standard file `file` to `sink`, a pipe, which is closed at its end.
  void deliver(int file, unique_fd sink);

  void send_greeting(const greeting& hello);
  void send(topic about, std::string_view body = {});

  void watch(event_set& events);

  /// These return what has arrived, and throw if it is malformed. The link itself deals with
  /// heartbeats and the standard files.
  [[nodiscard]] std::optional<greeting> take_greeting() { return reader_.take_greeting(); }
  [[nodiscard]] std::optional<frame> take_frame();

  /// Whether the other end has hung up, or has been silent for too long.
  [[nodiscard]] bool is_closed() const noexcept { return !incoming_; }
  [[nodiscard]] bool is_silent() const noexcept;

  /// Whether every frame has been sent; and whether `file` has come to its end.
  [[nodiscard]] bool is_flushed() const noexcept { return unsent_.empty(); }
  [[nodiscard]] bool has_ended(int file) const noexcept { return files_[file].ended; }
  /// Whether bytes that have arrived still wait for their sink.
  [[nodiscard]] bool is_delivering() const noexcept;

  /// Hangs up. What has arrived is still delivered.
  void close();

private:
  /// A standard file goes one way, so it has either a source or a sink.
  struct carried_file {
    unique_fd source;
    std::size_t unacknowledged = 0;
    unique_fd sink;
    std::string unwritten;
    bool ended = false;
  };

  void receive();
  void flush();
  void read_source(int file);
  void write_sink(int file);
  void take_data(std::string_view body);
  void take_receipt(const frame& receipt);

  unique_fd incoming_;
  unique_fd outgoing_;
  frame_reader reader_;
  std::string unsent_;
  std::array<carried_file, 3> files_;
  /// Zero until `expect_life_within`.
  std::chrono::milliseconds silence_limit_{};
  moment heard_at_ = now();
  moment spoke_at_ = now();
};

} // namespace missive
