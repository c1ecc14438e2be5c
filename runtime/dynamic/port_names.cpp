#include "runtime/dynamic/port_names.hpp"

#include "base/error.hpp"
#include "runtime/startup/kernel_files.hpp"

#include <charconv>

namespace missive {
namespace {

constexpr std::string_view first_word = "missive:";
constexpr std::size_t secret_digits = 2 * sizeof(net::bits128);
/// IPv4 addresses are written without it.
constexpr std::string_view ipv4_prefix = "00000000000000000000ffff";

/// The name isn't quoted, since most of a secret may be in it.
void require(bool condition) {
  if (!condition)
    fail(errc::peer_failed, "the name is not one that MPI_Open_port gave, or has been cut short");
}

template <class Value>
std::string to_digits(const Value& value) {
  std::string digits;
  for (const std::byte each : std::as_bytes(std::span(&value, 1)))
    digits += format("{:02x}", static_cast<unsigned>(each));
  return digits;
}

template <class Value>
Value from_digits(std::string_view digits) {
  require(digits.size() == 2 * sizeof(Value));
  std::array<std::uint8_t, sizeof(Value)> bytes{};
  const char* next = digits.data();
  for (std::uint8_t& each : bytes) {
    require(std::from_chars(next, next + 2, each, 16).ptr == next + 2);
    next += 2;
  }
  return std::bit_cast<Value>(bytes);
}

} // namespace

port_address port_address::parse(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ':');
  require(parts.size() >= 2);
  port_address result{from_digits<std::uint64_t>(parts[0]), {}};
  for (const std::string_view part : std::span(parts).subspan(1))
    result.sites.push_back(from_digits<net::site>(
        format("{}{}", part.size() < 2 * sizeof(net::site) ? ipv4_prefix : "", part)));
  return result;
}

std::string port_address::text() const {
  std::string result = to_digits(machine);
  for (const net::site& place : sites) {
    const std::string digits = to_digits(place);
    result += ':' + digits.substr(digits.starts_with(ipv4_prefix) ? ipv4_prefix.size() : 0);
  }
  return result;
}

bool port_address::add(const net::site& place) {
  sites.push_back(place);
  const bool fits = name_of_port(text(), {}).size() <= longest_port_name;
  if (!fits)
    sites.pop_back();
  return fits;
}

std::vector<net::site> port_address::sites_for(std::uint64_t callers_machine) const {
  if (callers_machine == machine)
    return {sites.front()};
  if (sites.size() == 1)
    fail(errc::peer_failed, "the port is on another host, and listens on loopback only");
  return {sites.begin() + 1, sites.end()};
}

std::string name_of_port(std::string_view address, const net::bits128& secret) {
  return format("{}{}:{}", first_word, to_digits(secret), address);
}

std::pair<std::string_view, net::bits128> parse_port_name(std::string_view name) {
  require(name.starts_with(first_word) && name.size() > first_word.size() + secret_digits);
  name.remove_prefix(first_word.size());
  return {name.substr(secret_digits + 1), from_digits<net::bits128>(name.substr(0, secret_digits))};
}

} // namespace missive
