#include "runtime/startup/pmi_client.hpp"

#include "base/error.hpp"
#include "runtime/startup/environment.hpp"
#include "runtime/startup/kernel_files.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace missive {
namespace {

constexpr std::size_t longest_line = 65536;

std::string_view field_of(std::string_view line, std::string_view key) {
  for (const std::string_view word : split(line, ' '))
    if (word.starts_with(key) && word.substr(key.size()).starts_with('='))
      return word.substr(key.size() + 1);
  return {};
}

} // namespace

pmi_client::pmi_client(int socket) : socket_(socket) {
  ask("init pmi_version=1 pmi_subversion=1", "response_to_init");
  ask("get_maxes", "maxes");
  store_ = ask("get_my_kvsname", "my_kvsname", "kvsname");
}

int pmi_client::app_number() {
  // A launcher that has no such notion answers -1.
  return std::max(0, parse_number<int>(ask("get_appnum", "appnum", "appnum")).value_or(0));
}

void pmi_client::put(std::string_view key, std::string_view value) {
  ask(format("put kvsname={} key={} value={}", store_, key, value), "put_result");
}

void pmi_client::barrier() {
  ask("barrier_in", "barrier_out");
}

std::string pmi_client::get(std::string_view key) {
  return ask(format("get kvsname={} key={}", store_, key), "get_result", "value");
}

void pmi_client::finalize() {
  ask("finalize", "finalize_ack");
}

void pmi_client::abort(int status) const noexcept {
  if (!send_line(format("cmd=abort exitcode={}", status)))
    return;
  // If this process were gone first, the launcher would report that instead of `status`.
  pollfd hang_up{socket_, POLLRDHUP, 0};
  ::poll(&hang_up, 1, 500);
}

bool pmi_client::send_line(std::string line) const noexcept {
  line += '\n';
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(::send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL));
    if (count < 0)
      return false;
    rest.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

std::string pmi_client::receive_line() const {
  std::string line;
  // The launcher speaks only when asked, so nothing follows the newline.
  while (!line.ends_with('\n')) {
    pollfd readable{socket_, POLLIN, 0};
    TEMP_FAILURE_RETRY(::poll(&readable, 1, -1));
    std::array<char, 1024> block{};
    const ssize_t count = TEMP_FAILURE_RETRY(::read(socket_, block.data(), block.size()));
    if (count <= 0 || line.size() > longest_line)
      fail(errc::system, "the launcher's PMI connection broke off in place of a reply");
    line.append(block.data(), static_cast<std::size_t>(count));
  }
  line.pop_back();
  return line;
}

std::string pmi_client::ask(std::string_view request, std::string_view reply,
                            std::string_view field) {
  if (!send_line(format("cmd={}", request)))
    fail_with_errno("write to the launcher's PMI connection");
  const std::string line = receive_line();
  const std::string_view status = field_of(line, "rc");
  const std::string_view value = field_of(line, field);
  if (field_of(line, "cmd") != reply || (!status.empty() && status != "0") ||
      (!field.empty() && value.empty()))
    fail(errc::system, "the launcher answered the PMI request \"{}\" with \"{}\"", request, line);
  return std::string(value);
}

} // namespace missive
