#include "transports/net/card.hpp"

#include "base/error.hpp"

#include <cstring>

namespace missive::net {
namespace {

/// In place of a network's number.
constexpr char notice_mark = 127;

} // namespace

std::string card::encode() const {
  std::string bytes(1, static_cast<char>(sites.size()));
  for (const site& place : sites)
    bytes.append(reinterpret_cast<const char*>(&place), sizeof place);
  for (unsigned number = 0; number < most_networks; ++number)
    if (const auto& address = networks[number])
      bytes +=
          std::string{static_cast<char>(number), static_cast<char>(address->size())} + *address;
  if (has_notice)
    bytes += {notice_mark, 0};
  return bytes;
}

card card::decode(std::string_view bytes) {
  const auto take = [&](std::size_t count) {
    if (count > bytes.size())
      fail(errc::peer_failed, "its published address is cut short");
    const std::string_view front = bytes.substr(0, count);
    bytes.remove_prefix(count);
    return front;
  };
  const auto take_number = [&] { return static_cast<std::uint8_t>(take(1)[0]); };

  card result;
  result.sites.resize(take_number());
  for (site& place : result.sites)
    std::memcpy(&place, take(sizeof place).data(), sizeof place);
  while (!bytes.empty()) {
    const unsigned number = take_number();
    const std::string_view address = take(take_number());
    if (number < most_networks)
      result.networks[number] = address;
    result.has_notice |= number == notice_mark;
  }
  return result;
}

} // namespace missive::net
