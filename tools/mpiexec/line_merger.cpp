#include "tools/mpiexec/line_merger.hpp"

#include <poll.h>
#include <unistd.h>

#include <cerrno>

namespace missive {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_pending = 65536;
constexpr auto prompt_delay = 100ms;
constexpr auto longest_hold = 2s;

/// stdio writes to a pipe in blocks of this size, wherever in a line they end.
constexpr std::size_t stdio_block = 4096;

} // namespace

void rank_text::append(std::string_view bytes) {
  pending += bytes;
  if (bytes.size() % stdio_block == 0 || bytes.ends_with('\n'))
    show_partial_at = never;
  else if (show_partial_at == never || bytes.find('\n') != std::string_view::npos)
    show_partial_at = now() + prompt_delay;
}

bool rank_text::is_full() const noexcept {
  return pending.size() >= most_pending;
}

moment line_merger::pass_on(rank_text& text) {
  while (!text.pending.empty()) {
    const std::size_t whole_lines = text.pending.rfind('\n') + 1;
    const bool ours = open_line_ == &text;
    const bool taken =
        !ours && open_line_ != nullptr && !(open_line_->ended && open_line_->pending.empty());
    if (whole_lines == 0 && !ours && !text.ended && !text.is_full()) {
      if (now() < text.show_partial_at)
        return text.show_partial_at;
      // Only a prompt is worth breaking another rank's line for.
      if (taken && !text.interactive)
        return now() + prompt_delay;
    }
    if (taken && now() < open_until_)
      return open_until_;
    emit(text, whole_lines > 0 ? whole_lines : text.pending.size());
  }
  return never;
}

void line_merger::emit(rank_text& text, std::size_t count) {
  if (open_line_ != &text)
    end_line();
  const std::string_view bytes = std::string_view(text.pending).substr(0, count);
  std::string tagged;
  for (std::size_t start = 0, end = 0; !text.tag.empty() && start < count; start = end) {
    end = std::min(bytes.find('\n', start), count - 1) + 1;
    if (start > 0 || open_line_ == nullptr)
      tagged += text.tag;
    tagged += bytes.substr(start, end - start);
  }
  write(text.tag.empty() ? bytes : tagged);

  if (open_line_ == nullptr)
    open_until_ = now() + longest_hold;
  open_line_ = bytes.ends_with('\n') ? nullptr : &text;
  text.pending.erase(0, count);
}

void line_merger::end_line() {
  if (open_line_ != nullptr)
    write("\n");
  open_line_ = nullptr;
}

void line_merger::write(std::string_view bytes) {
  while (!bytes.empty() && failure_ == 0) {
    if (const ssize_t count = ::write(file_, bytes.data(), bytes.size()); count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {
      pollfd writable{file_, POLLOUT, 0};
      ::poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      failure_ = errno;
    }
  }
}

} // namespace missive
