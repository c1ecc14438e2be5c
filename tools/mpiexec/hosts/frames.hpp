#pragma once

// What an agent and its parent say to each other, over the standard input and output of ssh or
// srun. The agent starts with a greeting, and after that both send frames.

#include "runtime/startup/wire.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace missive {

enum class topic : std::uint8_t {
  /// Either way, when there is nothing else to say.
  heartbeat,
  /// Either way: a standard file's number in one byte, and bytes for it. None mean its end.
  data,
  /// Either way: a standard file, and how many of its bytes have been written out.
  written,
  /// Either way: a standard file that has no reader any more.
  unread,
  /// Either way: a rank whose address is wanted; and that rank with its address.
  lookup,
  address,
  /// Either way: a `notice`, for the arbiter or from it.
  notice,
  /// From the agent: its `progress`.
  progress,
  /// From the agent: the `host_news` of one of its hosts.
  host_news,
  /// From the agent: a rank, and a piece of what it has recorded.
  recording,
  /// To the agent: the word of a `diagnostics::summons`, for its ranks.
  survey,
  /// To the agent, once and first.
  assignment,
  /// To the agent, when all are ready: whether any host is crowded.
  start,
  /// To the agent: a signal to pass on.
  signal,
  /// To the agent: end the ranks, because of a failure elsewhere.
  stop,
  /// To the agent, when no rank runs anywhere: send the last output, and exit.
  finish,
};

struct frame {
  topic about;
  std::string body;
};

/// Its form is the same in every version, so that any two can say that they differ.
struct greeting {
  wire::build build;
  std::string public_key;
};

[[nodiscard]] std::string encode_greeting(const greeting& hello);
[[nodiscard]] std::string encode_frame(topic about, std::string_view body);

/// Cuts a stream of bytes into a greeting and frames. Throws if the bytes can't be those.
class frame_reader {
public:
  void append(std::string_view bytes);

  /// Skips what a login script may have printed before it.
  [[nodiscard]] std::optional<greeting> take_greeting();
  [[nodiscard]] std::optional<frame> take_frame();

private:
  std::string bytes_;
  std::size_t taken_ = 0;
};

} // namespace missive
