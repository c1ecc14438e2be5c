#include "runtime/startup/record.hpp"

#include "base/error.hpp"

namespace missive {
namespace {

// A number goes seven bits to the byte, lowest first, with the top bit set on all but the last.
constexpr unsigned more_follows = 0x80;

} // namespace

void record_writer::write_number(std::uint64_t number) {
  for (; number >= more_follows; number >>= 7)
    bytes += static_cast<char>(number | more_follows);
  bytes += static_cast<char>(number);
}

void record_reader::require(bool condition) {
  if (!condition)
    fail(errc::system, "a start-up message is malformed");
}

std::uint64_t record_reader::read_number(std::uint64_t most) {
  std::uint64_t number = 0;
  for (unsigned shift = 0, byte = more_follows; byte >= more_follows; shift += 7) {
    require(shift < 64 && !rest_.empty());
    byte = static_cast<unsigned char>(rest_.front());
    rest_.remove_prefix(1);
    number |= std::uint64_t{byte % more_follows} << shift;
  }
  require(number <= most);
  return number;
}

std::size_t record_reader::read_count() {
  const std::uint64_t count = read_number(UINT64_MAX);
  require(count <= rest_.size());
  return count;
}

void record_reader::read(std::string& text) {
  const std::size_t length = read_count();
  text = rest_.substr(0, length);
  rest_.remove_prefix(length);
}

void record_reader::read(job_secret& secret) {
  require(read_count() == secret.size());
  for (std::byte& part : secret)
    read(part);
}

void record_reader::read(host_map& hosts) {
  std::vector<host_run> pattern;
  int size = 0;
  (*this)(pattern, size);
  hosts = host_map(pattern, size);
}

} // namespace missive
