#include "tools/mpiexec/hosts/frames.hpp"

#include "base/error.hpp"
#include "runtime/startup/record.hpp"
#include "runtime/startup/sealing.hpp"

#include <endian.h>

#include <cstring>

namespace missive {
namespace {

constexpr std::string_view greeting_mark = "missive-agent-greeting ";
constexpr std::size_t longest_preamble = 1 << 20;

// A frame is its body's length, its topic, the body, and a newline, without which Slurm would hold
// it back.
constexpr std::size_t header_size = sizeof(std::uint32_t) + sizeof(topic);
constexpr std::size_t longest_body = 64 << 20;

} // namespace

std::string encode_greeting(const greeting& hello) {
  return format("{}{} {}\n", greeting_mark, to_base64(hello.build.text()),
                to_base64(hello.public_key));
}

std::string encode_frame(topic about, std::string_view body) {
  const std::uint32_t length = htole32(static_cast<std::uint32_t>(body.size()));
  std::string bytes(reinterpret_cast<const char*>(&length), sizeof length);
  return bytes.append(1, static_cast<char>(about)).append(body).append(1, '\n');
}

void frame_reader::append(std::string_view bytes) {
  bytes_.erase(0, std::exchange(taken_, 0));
  bytes_ += bytes;
}

std::optional<greeting> frame_reader::take_greeting() {
  const std::size_t mark = bytes_.find(greeting_mark);
  const std::size_t end = bytes_.find('\n', mark);
  if (end == std::string::npos) {
    if (bytes_.size() > longest_preamble)
      fail(errc::system, "it printed much, but no greeting");
    return {};
  }
  const std::size_t start = mark + greeting_mark.size();
  const std::string_view line = std::string_view(bytes_).substr(start, end - start);
  const std::size_t space = line.find(' ');
  greeting hello{wire::build::from_text(from_base64(line.substr(0, space))), {}};
  if (hello.build.version == wire::version)
    hello.public_key = from_base64(line.substr(space + 1));
  taken_ = end + 1;
  return hello;
}

std::optional<frame> frame_reader::take_frame() {
  const std::string_view rest = std::string_view(bytes_).substr(taken_);
  if (rest.size() < header_size)
    return {};
  std::uint32_t length = 0;
  std::memcpy(&length, rest.data(), sizeof length);
  length = le32toh(length);
  const auto about = static_cast<topic>(rest[sizeof length]);
  record_reader::require(length <= longest_body && about <= topic::finish);
  if (rest.size() <= header_size + length)
    return {};
  record_reader::require(rest[header_size + length] == '\n');
  taken_ += header_size + length + 1;
  return frame{about, std::string(rest.substr(header_size, length))};
}

} // namespace missive
