#include "tools/mpiexec/output_relay.hpp"

#include "base/error.hpp"
#include "tools/mpiexec/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>

#include <cerrno>
#include <cstdlib>
#include <vector>

namespace missive {
namespace {

constexpr std::size_t block_size = 65536;
constexpr std::chrono::seconds straggler_time{1};

/// On a terminal, stdio flushes every line. A pipe stands in if the system has none left.
pipe_ends open_terminal() {
  constexpr int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  pipe_ends terminal{unique_fd(::posix_openpt(flags)), {}};
  if (terminal.reader && ::unlockpt(terminal.reader.get()) == 0)
    terminal.writer.reset(::ioctl(terminal.reader.get(), TIOCGPTPEER, flags));
  termios mode{};
  if (!terminal.writer || ::tcgetattr(terminal.writer.get(), &mode) != 0)
    return open_pipe();
  ::cfmakeraw(&mode);
  ::tcsetattr(terminal.writer.get(), TCSANOW, &mode);
  if (winsize size{}; ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
    ::ioctl(terminal.writer.get(), TIOCSWINSZ, &size);
  return terminal;
}

bool outputs_share_a_file() {
  struct stat output{};
  struct stat errors{};
  return ::fstat(STDOUT_FILENO, &output) == 0 && ::fstat(STDERR_FILENO, &errors) == 0 &&
         output.st_dev == errors.st_dev && output.st_ino == errors.st_ino;
}

} // namespace

output_relay::output_relay(bool tag_lines, bool to_terminal)
    : tag_lines_(tag_lines), to_terminal_(to_terminal), output_(STDOUT_FILENO),
      separate_errors_(STDERR_FILENO), errors_(outputs_share_a_file() ? output_ : separate_errors_),
      wakeup_(::eventfd(0, EFD_CLOEXEC)), done_(::eventfd(0, EFD_CLOEXEC)) {
  if (!wakeup_ || !done_)
    fail_with_errno("prepare to relay the ranks' output");
}

output_relay::~output_relay() {
  join(false);
}

pipe_ends output_relay::open_for(int file) const {
  return file == STDOUT_FILENO && to_terminal_ ? open_terminal() : open_pipe();
}

unique_fd output_relay::connect(int rank, int file) {
  pipe_ends ends = open_for(file);
  add(std::move(ends.reader), file, rank == 0).tag = tag_lines_ ? format("[{}] ", rank) : "";
  return std::move(ends.writer);
}

unique_fd output_relay::connect_hosts(int file, bool interactive) {
  pipe_ends ends = open_pipe();
  add(std::move(ends.reader), file, interactive);
  return std::move(ends.writer);
}

unique_fd output_relay::connect_later(int file, std::string_view tag) {
  pipe_ends ends = open_for(file);
  stream added{std::move(ends.reader), file == STDOUT_FILENO ? &output_ : &errors_, {}};
  added.text.tag = tag_lines_ ? tag : "";
  const std::scoped_lock lock(latecomers_mutex_);
  latecomers_.push_back(std::move(added));
  ::eventfd_write(wakeup_.get(), 1);
  return std::move(ends.writer);
}

/// They take the places of streams that are over, so that a long series of them doesn't pile up.
void output_relay::take_latecomers() {
  const std::scoped_lock lock(latecomers_mutex_);
  for (stream& added : latecomers_) {
    const auto place = std::ranges::find_if(streams_, [](const stream& each) {
      return each.is_over() && !each.merger->has_open_line_of(each.text);
    });
    (place != streams_.end() ? *place : streams_.emplace_back()) = std::move(added);
  }
  latecomers_.clear();
}

rank_text& output_relay::add(unique_fd source, int file, bool interactive) {
  stream& added = streams_.emplace_back();
  added.source = std::move(source);
  added.merger = file == STDOUT_FILENO ? &output_ : &errors_;
  added.text.interactive = interactive;
  return added.text;
}

void output_relay::start() {
  thread_ = std::thread(&output_relay::run, this);
}

void output_relay::finish() noexcept {
  is_finishing_ = true;
  ::eventfd_write(wakeup_.get(), 1);
}

void output_relay::join(bool more_follows) {
  finish();
  if (thread_.joinable())
    thread_.join();
  if (more_follows)
    errors_.end_line();
}

void output_relay::run() {
  bool finishing = false;
  moment cut_off_at = never;
  std::vector<pollfd> watched;
  while (true) {
    const moment retry_at = pass_on_all();
    if (finishing && std::ranges::all_of(streams_, &stream::is_over))
      break;
    watched.clear();
    for (const stream& each : streams_)
      watched.push_back({each.text.is_full() ? -1 : each.source.get(), POLLIN, 0});
    watched.push_back({finishing ? -1 : wakeup_.get(), POLLIN, 0});
    ::poll(watched.data(), watched.size(), poll_timeout(std::min(retry_at, cut_off_at)));

    for (std::size_t index = 0; index < streams_.size(); ++index)
      if (watched[index].revents != 0)
        read_from(streams_[index]);
    if (watched.back().revents != 0) {
      eventfd_t count = 0;
      ::eventfd_read(wakeup_.get(), &count);
      finishing = is_finishing_;
      take_latecomers();
      cut_off_at = finishing ? now() + straggler_time : never;
    } else if (now() >= cut_off_at) {
      cut_off();
      cut_off_at = never;
    }
  }
  ::eventfd_write(done_.get(), 1);
}

void output_relay::read_from(stream& rank_stream) {
  block_.resize(block_size);
  const ssize_t count =
      TEMP_FAILURE_RETRY(::read(rank_stream.source.get(), block_.data(), block_.size()));
  const std::size_t size = std::max<ssize_t>(count, 0);
  if (size > 0)
    rank_stream.text.append({block_.data(), size});
  rank_stream.allowance -= std::min(size, rank_stream.allowance);
  // A terminal ends with EIO where a pipe ends with 0.
  if (size == 0 || rank_stream.allowance == 0)
    rank_stream.source.reset();
}

moment output_relay::pass_on_all() {
  moment retry_at = never;
  bool wrote = false;
  for (stream& each : streams_) {
    // Closing passes the broken pipe on to the rank, as if it wrote to the reader itself.
    if (each.merger->failure() != 0)
      each.source.reset();
    each.text.ended = !each.source;
  }
  for (stream& each : streams_) {
    const std::size_t before = each.text.pending.size();
    retry_at = std::min(retry_at, each.merger->pass_on(each.text));
    wrote = wrote || each.text.pending.size() != before;
    if (each.merger->failure() != 0)
      failure_ = each.merger->failure();
  }
  // A line that has just ended may have kept an earlier stream waiting.
  return wrote ? now() : retry_at;
}

/// Stops waiting for processes that outlive the ranks, but keeps all that has been written so far.
void output_relay::cut_off() {
  for (stream& each : streams_) {
    pollfd state{each.source.get(), POLLIN, 0};
    ::poll(&state, 1, 0);
    if ((state.revents & POLLHUP) != 0)
      continue;
    int waiting = 0;
    ::ioctl(each.source.get(), FIONREAD, &waiting);
    each.allowance = static_cast<std::size_t>(waiting);
    if (waiting == 0)
      each.source.reset();
  }
}

} // namespace missive
