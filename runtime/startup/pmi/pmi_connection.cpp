#include "base/error.hpp"
#include "base/unique_fd.hpp"
#include "runtime/startup/environment.hpp"
#include "runtime/startup/pmi/ancestry.hpp"
#include "runtime/startup/pmi/pmi_client.hpp"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

namespace missive {
namespace {

unique_fd dial(std::string_view place) {
  const std::size_t colon = place.rfind(':');
  const std::string host(place.substr(0, colon));
  const std::string port(place.substr(colon + 1));
  addrinfo wanted{};
  wanted.ai_flags = AI_NUMERICSERV;
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int status = ::getaddrinfo(host.c_str(), port.c_str(), &wanted, &found); status != 0)
    fail(errc::system, "cannot find the launcher at PMI_PORT={}: {}", place,
         ::gai_strerror(status));
  const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> owner(found, ::freeaddrinfo);
  for (; found != nullptr; found = found->ai_next) {
    unique_fd socket(::socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (socket &&
        TEMP_FAILURE_RETRY(::connect(socket.get(), found->ai_addr, found->ai_addrlen)) == 0) {
      const int on = 1;
      ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
      return socket;
    }
  }
  fail_with_errno(format("reach the launcher at PMI_PORT={}", place));
}

/// Every launcher has PMI-1, but Slurm is made for PMI-2, and MPICH's users can ask for that.
int preferred_version() {
  const std::string_view asked = environment_text("PMI_VERSION");
  return (asked.empty() ? is_slurms_pmi() : asked == "2") ? 2 : 1;
}

} // namespace

bool has_pmi_descriptor() {
  const int socket = parse_number<int>(environment_text("PMI_FD")).value_or(-1);
  int domain = 0;
  socklen_t length = sizeof domain;
  // A socket that came from the launcher has lived through an exec, so it isn't close-on-exec.
  return ::fcntl(socket, F_GETFD) == 0 &&
         ::getsockopt(socket, SOL_SOCKET, SO_DOMAIN, &domain, &length) == 0;
}

std::unique_ptr<process_manager> connect_to_pmi_descriptor() {
  const int socket = environment_count("PMI_FD");
  if (!has_pmi_descriptor())
    fail(errc::system,
         "PMI_FD={} is not a connection to a launcher. A rank joins only once: if a rank started "
         "this program, or if a wrapper closed the descriptor, use Missive's mpiexec.",
         socket);
  ::fcntl(socket, F_SETFD, FD_CLOEXEC);
  auto client = std::make_unique<pmi_client>(socket);
  client->rank = environment_count("PMI_RANK");
  client->size = environment_count("PMI_SIZE");
  client->host_launcher = launcher_that_set("PMI_FD");
  client->greet(preferred_version());
  return client;
}

std::unique_ptr<process_manager> connect_to_pmi_port() {
  const int id = environment_count("PMI_ID");
  claim_rank({"PMI_PORT", "PMI_ID"});
  static unique_fd& socket = *new unique_fd;
  socket = dial(environment_text("PMI_PORT"));
  auto client = std::make_unique<pmi_client>(socket.get());
  client->host_launcher = launcher_that_set("PMI_PORT");
  client->introduce(id);
  client->greet(1);
  return client;
}

} // namespace missive
