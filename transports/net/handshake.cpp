#include "transports/net/handshake.hpp"

#include "base/random.hpp"
#include "transports/net/sockets.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <cstring>

namespace missive::net {
namespace {

constexpr std::array<char, 8> greeting_word{'m', 'i', 's', 's', 'i', 'v', 'e', '\n'};

std::string_view text_of(std::span<const char> field) noexcept {
  return {field.data(), ::strnlen(field.data(), field.size())};
}

/// Takes the same time wherever they differ.
bool are_equal(const bits128& one, const bits128& other) noexcept {
  std::byte difference{};
  for (std::size_t index = 0; index < one.size(); ++index)
    difference |= one[index] ^ other[index];
  return difference == std::byte{};
}

} // namespace

handshake::handshake(const credentials& own, std::optional<line_name> wanted)
    : own_(own), secret_(own.secret), wanted_(wanted),
      hello_{greeting_word, draw_random<bits128>()} {}

handshake::handshake(const credentials& own, line_name wanted, const bits128& secret)
    : handshake(own, wanted) {
  secret_ = secret;
}

template <class Record>
handshake::state handshake::send(int socket, const Record& record, state next) {
  // A new socket always has room for these few bytes.
  if (::send(socket, &record, sizeof record, MSG_NOSIGNAL) == sizeof record)
    return next;
  failure_ = describe_errno(errno);
  return state::broken;
}

handshake::state handshake::advance(int socket) {
  state now = state::pending;
  if (wanted_ && !std::exchange(has_started_, true))
    now = send(socket, hello_, now);
  while (now == state::pending) {
    const std::size_t goal = was_greeted() ? sizeof theirs_ : sizeof(greeting);
    const ssize_t count =
        ::recv(socket, reinterpret_cast<char*>(&theirs_) + received_, goal - received_, 0);
    if (count < 0 && errno == EAGAIN)
      break;
    if (count <= 0) {
      failure_ = count == 0 ? "the connection was closed" : describe_errno(errno);
      return state::broken;
    }
    received_ += static_cast<std::size_t>(count);
    if (received_ == goal)
      now = goal == sizeof(greeting) ? on_greeting(socket) : on_introduction(socket);
  }
  return now;
}

handshake::state handshake::on_greeting(int socket) {
  if (theirs_.hello.word != greeting_word)
    return state::foreign;
  return wanted_ ? send(socket, introduce(*wanted_), state::pending)
                 : send(socket, hello_, state::pending);
}

handshake::state handshake::on_introduction(int socket) {
  if (!are_equal(theirs_.who.signature, sign(theirs_.who, !wanted_)))
    return wanted_ ? state::foreign : send(socket, introduction{}, state::foreign);
  return wanted_ ? state::proven : send(socket, introduce(line()), state::proven);
}

// The role is signed too, so that nobody can pass a rank's own words back to it.
bits128 handshake::sign(introduction who, bool by_caller) const noexcept {
  who.signature = {std::byte{by_caller}};
  const struct {
    bits128 callers_nonce;
    bits128 answerers_nonce;
    introduction text;
  } statement{(wanted_ ? hello_ : theirs_.hello).nonce, (wanted_ ? theirs_.hello : hello_).nonce,
              who};
  static_assert(std::has_unique_object_representations_v<decltype(statement)>);
  return siphash(secret_, std::as_bytes(std::span(&statement, 1)));
}

handshake::introduction handshake::introduce(line_name line) const noexcept {
  introduction who{{}, {}, own_.job, own_.self, line.peer, line.network, line.shard, {}};
  own_.version.copy(who.version.data(), who.version.size());
  own_.path.copy(who.path.data(), who.path.size());
  who.signature = sign(who, wanted_.has_value());
  return who;
}

line_name handshake::line() const noexcept {
  return {theirs_.who.from, static_cast<std::uint8_t>(theirs_.who.network),
          static_cast<std::uint8_t>(theirs_.who.shard)};
}

std::string_view handshake::version() const noexcept {
  return text_of(theirs_.who.version);
}

std::string_view handshake::path() const noexcept {
  return text_of(theirs_.who.path);
}

} // namespace missive::net
