#include "runtime/startup/wire.hpp"

#include "base/error.hpp"
#include "runtime/startup/kernel_files.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/un.h>

#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstring>

namespace missive::wire {
namespace {

/// The arguments of `sendmsg` and `recvmsg`: two numbers, a text, and room for one descriptor.
struct packet {
  packet(char* text, std::size_t length) noexcept
      : parts{{{numbers.data(), sizeof numbers}, {text, length}}} {
    header.msg_iov = parts.data();
    header.msg_iovlen = parts.size();
    header.msg_control = control.data();
    header.msg_controllen = control.size();
  }
  packet(const packet&) = delete;

  std::array<std::int32_t, 2> numbers{};
  std::array<iovec, 2> parts;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{};
};

/// Makes a socket and binds or connects it. The abstract name leaves no file behind.
unique_fd open_socket(std::uint64_t job_id, port which, int flags, decltype(::connect)& attach) {
  constexpr std::array purposes{"service", "lifeline", "claim", "name", "testimony", "inspection"};
  const std::string name =
      format("missive-{}-{}", job_id, purposes.at(static_cast<std::size_t>(which)));
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  name.copy(&address.sun_path[1], name.size());
  const auto length = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + name.size());

  unique_fd socket(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0));
  if (socket &&
      TEMP_FAILURE_RETRY(attach(socket.get(), reinterpret_cast<sockaddr*>(&address), length)) != 0)
    socket.reset();
  return socket;
}

std::string own_path() {
  Dl_info place{};
  link_map* object = nullptr;
  ::dladdr1(reinterpret_cast<const void*>(&own_path), &place, reinterpret_cast<void**>(&object),
            RTLD_DL_LINKMAP);
  // The loader has a name for every library, but none for the program.
  return object != nullptr && *object->l_name != '\0' ? object->l_name : program_path();
}

} // namespace

build build::own() {
  return {std::string(wire::version), own_host_name(), own_path()};
}

build build::from_text(std::string_view text) {
  const auto take_line = [&] {
    const std::string line(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    return line;
  };
  return {take_line(), take_line(), std::string(text)};
}

std::string build::text() const {
  return format("{}\n{}\n{}", version, host, path);
}

std::string describe_mismatch(std::string_view one, const build& its, std::string_view other,
                              const build& others) {
  return format("{} on {} runs Missive {} from {}, but {} on {} runs Missive {} from {}. Use one "
                "version for both.",
                one, its.host, its.version, its.path, other, others.host, others.version,
                others.path);
}

unique_fd bind(std::uint64_t job_id, port which) {
  return open_socket(job_id, which, SOCK_NONBLOCK, ::bind);
}

unique_fd listen(std::uint64_t job_id, port which) {
  unique_fd socket = bind(job_id, which);
  if (!socket || ::listen(socket.get(), INT_MAX) != 0)
    fail_with_errno("open the job's Unix socket");
  return socket;
}

unique_fd connect(std::uint64_t job_id, port which) {
  return open_socket(job_id, which, which == port::lifeline ? SOCK_NONBLOCK : 0, ::connect);
}

std::pair<unique_fd, unique_fd> open_pair(int type) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail_with_errno("make a pair of sockets");
  return {unique_fd(ends[0]), unique_fd(ends[1])};
}

void die_with(int socket) noexcept {
  if (::fcntl(socket, F_SETOWN, ::getpid()) == 0 && ::fcntl(socket, F_SETSIG, SIGKILL) == 0)
    ::fcntl(socket, F_SETFL, O_ASYNC);
}

ucred peer_of(int socket) noexcept {
  ucred peer{0, static_cast<uid_t>(-1), static_cast<gid_t>(-1)};
  socklen_t length = sizeof peer;
  ::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &length);
  return peer;
}

bool send(int socket, kind what, int number, std::string_view text, int attachment) noexcept {
  packet out(const_cast<char*>(text.data()), std::min(text.size(), longest_text));
  out.numbers = {static_cast<std::int32_t>(what), number};
  if (attachment >= 0) {
    cmsghdr* rights = CMSG_FIRSTHDR(&out.header);
    rights->cmsg_len = CMSG_LEN(sizeof attachment);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(rights), &attachment, sizeof attachment);
  } else {
    out.header.msg_controllen = 0;
  }
  return TEMP_FAILURE_RETRY(::sendmsg(socket, &out.header, MSG_NOSIGNAL)) >= 0;
}

message receive(int socket) {
  std::string text(longest_text, '\0');
  packet in(text.data(), text.size());
  const ssize_t count = TEMP_FAILURE_RETRY(::recvmsg(socket, &in.header, MSG_CMSG_CLOEXEC));
  message result;
  if (count < static_cast<ssize_t>(sizeof in.numbers)) {
    result.what = count < 0 && errno == EAGAIN ? kind::nothing : kind::closed;
    return result;
  }
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&in.header);
      rights != nullptr && rights->cmsg_type == SCM_RIGHTS) {
    int descriptor = -1;
    std::memcpy(&descriptor, CMSG_DATA(rights), sizeof descriptor);
    result.attachment.reset(descriptor);
  }
  result.what = static_cast<kind>(in.numbers[0]);
  result.number = in.numbers[1];
  result.text = text.substr(0, static_cast<std::size_t>(count) - sizeof in.numbers);
  return result;
}

} // namespace missive::wire
