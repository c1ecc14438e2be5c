#pragma once

#include "tools/mpiexec/deadline.hpp"

#include <string>
#include <string_view>

namespace missive {

/// What one rank has written to one of its outputs, and we haven't passed on yet.
struct rank_text {
  /// Goes before each line.
  std::string tag;
  /// Whether the rank reads the user's input, so that its prompts must show.
  bool interactive = false;
  std::string pending;
  /// When an unfinished line shows without its end.
  moment show_partial_at = never;
  bool ended = false;

  void append(std::string_view bytes);

  /// Whether to stop reading from the rank until some has been passed on.
  [[nodiscard]] bool is_full() const noexcept;
};

/// Merges ranks' text into one file in whole lines. An unfinished line that must be shown (a
/// prompt, or one too long to hold) keeps the file to itself until it ends, or has done so for too
/// long.
class line_merger {
public:
  explicit line_merger(int file) noexcept : file_(file) {}

  /// Writes what may be written of `text`, blocking while the reader is slow. Returns when to call
  /// again if nothing more arrives. `text` must stay where it is while this object lives.
  moment pass_on(rank_text& text);

  [[nodiscard]] bool has_open_line_of(const rank_text& text) const noexcept {
    return open_line_ == &text;
  }

  /// Ends the open line, if there is one.
  void end_line();

  /// The `errno` of the write that failed, after which all text is dropped; otherwise 0.
  [[nodiscard]] int failure() const noexcept { return failure_; }

private:
  void emit(rank_text& text, std::size_t count);
  void write(std::string_view bytes);

  int file_;
  int failure_ = 0;
  const rank_text* open_line_ = nullptr;
  moment open_until_;
};

} // namespace missive
