#include "tools/mpiexec/hosts/host_link.hpp"

#include "runtime/startup/record.hpp"

#include <fcntl.h>

#include <cerrno>

namespace missive {
namespace {

constexpr std::size_t block_size = 65536;
constexpr std::size_t window = 4 * block_size;
constexpr int beats_in_limit = 10;

unique_fd without_blocking(unique_fd file) {
  ::fcntl(file.get(), F_SETFL, ::fcntl(file.get(), F_GETFL) | O_NONBLOCK);
  return file;
}

/// Empty at the end of the file or on failure, and nothing if there is nothing to read yet.
std::optional<std::string_view> read_block(int file) {
  static std::array<char, block_size> block;
  const ssize_t count = TEMP_FAILURE_RETRY(::read(file, block.data(), block.size()));
  if (count < 0 && errno == EAGAIN)
    return {};
  return std::string_view(block.data(), std::max<ssize_t>(count, 0));
}

/// Writes and removes what fits of `bytes`. Returns false if the reader has gone.
bool write_some(int file, std::string& bytes) {
  const ssize_t count = TEMP_FAILURE_RETRY(::write(file, bytes.data(), bytes.size()));
  const bool has_reader = count >= 0 || errno == EAGAIN;
  bytes.erase(0, has_reader ? std::max<ssize_t>(count, 0) : bytes.size());
  return has_reader;
}

/// Reading the terminal from the background would stop this process.
bool may_read(int file) {
  const pid_t foreground = ::tcgetpgrp(file);
  return foreground < 0 || foreground == ::getpgrp();
}

} // namespace

host_link::host_link(unique_fd incoming, unique_fd outgoing)
    : incoming_(without_blocking(std::move(incoming))),
      outgoing_(without_blocking(std::move(outgoing))) {}

void host_link::expect_life_within(std::chrono::milliseconds limit) {
  silence_limit_ = limit;
  heard_at_ = now();
}

void host_link::forward(int file, unique_fd source) {
  files_[file].source = std::move(source);
}

void host_link::deliver(int file, unique_fd sink) {
  files_[file].sink = without_blocking(std::move(sink));
}

void host_link::send_greeting(const greeting& hello) {
  unsent_ += encode_greeting(hello);
  flush();
}

void host_link::send(topic about, std::string_view body) {
  unsent_ += encode_frame(about, body);
  spoke_at_ = now();
  flush();
}

void host_link::flush() {
  // What the other end sent before it went is still worth reading.
  if (!write_some(outgoing_.get(), unsent_))
    outgoing_.reset();
}

void host_link::watch(event_set& events) {
  if (incoming_ && silence_limit_.count() > 0) {
    const auto beat = silence_limit_ / beats_in_limit;
    if (now() >= spoke_at_ + beat)
      send(topic::heartbeat);
    events.by(std::min(spoke_at_ + beat, heard_at_ + silence_limit_));
  }
  events.on(incoming_.get(), POLLIN, [this] { receive(); });
  if (!unsent_.empty())
    events.on(outgoing_.get(), POLLOUT, [this] { flush(); });
  for (int file = 0; const carried_file& each : files_) {
    if (each.source && each.unacknowledged < window &&
        (file != STDIN_FILENO || may_read(each.source.get())))
      events.on(each.source.get(), POLLIN, [this, file] { read_source(file); });
    if (!each.unwritten.empty())
      events.on(each.sink.get(), POLLOUT, [this, file] { write_sink(file); });
    ++file;
  }
}

void host_link::receive() {
  const auto bytes = read_block(incoming_.get());
  if (bytes && bytes->empty()) {
    incoming_.reset();
  } else if (bytes) {
    reader_.append(*bytes);
    heard_at_ = now();
  }
}

bool host_link::is_silent() const noexcept {
  // If this process was the one that stood still, the other's heartbeats are waiting.
  pollfd waiting{incoming_.get(), POLLIN, 0};
  return silence_limit_.count() > 0 && now() >= heard_at_ + silence_limit_ &&
         ::poll(&waiting, 1, 0) == 0;
}

void host_link::read_source(int file) {
  carried_file& each = files_[file];
  if (file == STDIN_FILENO && !may_read(each.source.get()))
    return;
  const auto bytes = read_block(each.source.get());
  if (!bytes)
    return;
  each.unacknowledged += bytes->size();
  send(topic::data, std::string(1, static_cast<char>(file)).append(*bytes));
  each.ended = bytes->empty();
  if (each.ended)
    each.source.reset();
}

void host_link::write_sink(int file) {
  carried_file& each = files_[file];
  const std::size_t before = each.unwritten.size();
  if (before > 0 && !write_some(each.sink.get(), each.unwritten)) {
    each.sink.reset();
    send(topic::unread, encode(file, 0));
  } else if (each.unwritten.size() < before) {
    send(topic::written, encode(file, before - each.unwritten.size()));
  }
  if (each.ended && each.unwritten.empty())
    each.sink.reset();
}

std::optional<frame> host_link::take_frame() {
  while (auto next = reader_.take_frame()) {
    if (next->about == topic::data)
      take_data(next->body);
    else if (next->about == topic::written || next->about == topic::unread)
      take_receipt(*next);
    else if (next->about != topic::heartbeat)
      return next;
  }
  return {};
}

void host_link::take_data(std::string_view body) {
  record_reader::require(!body.empty() && static_cast<unsigned char>(body[0]) < files_.size());
  carried_file& each = files_[body[0]];
  record_reader::require(each.unwritten.size() + body.size() <= window + block_size);
  each.ended = body.size() == 1;
  if (each.sink)
    each.unwritten += body.substr(1);
  write_sink(body[0]);
}

void host_link::take_receipt(const frame& receipt) {
  std::size_t file = 0;
  std::size_t count = 0;
  decode(receipt.body, file, count);
  record_reader::require(file < files_.size() && count <= files_[file].unacknowledged);
  carried_file& each = files_[file];
  each.unacknowledged -= count;
  if (receipt.about == topic::unread && each.source) {
    // Closing passes the broken pipe on to the writer.
    each.source.reset();
    each.ended = true;
    send(topic::data, std::string(1, static_cast<char>(file)));
  }
}

bool host_link::is_delivering() const noexcept {
  return std::ranges::any_of(files_,
                             [](const carried_file& each) { return !each.unwritten.empty(); });
}

void host_link::close() {
  incoming_.reset();
  outgoing_.reset();
  unsent_.clear();
  for (int file = 0; carried_file & each : files_) {
    each.source.reset();
    each.ended = true;
    write_sink(file++);
  }
}

} // namespace missive
