#include "runtime/dynamic/names.hpp"

#include "base/error.hpp"
#include "runtime/dynamic/home.hpp"
#include "runtime/dynamic/name_server.hpp"
#include "runtime/job_transport.hpp"
#include "runtime/startup/record.hpp"
#include "transports/net/parley.hpp"

#include <mutex>

namespace missive {
namespace {

enum class wish : std::uint8_t { publish, find, withdraw };

/// Returns the port that the service had before. A job on one host needs no table.
std::optional<std::string> ask_rank_zero(wish what, const std::string& service,
                                         const std::string& port_name) {
  job& own = *own_home.launcher;
  if (own.info().hosts.host_count() == 1)
    return std::nullopt;
  const std::string question = encode(what, service, port_name);
  std::optional<std::string> former;
  if (own.info().rank == 0) {
    decode(answer_for_names(question), former);
    return former;
  }
  const unique_fd socket =
      net::call(net::card::decode(own.address_of(0)).sites, credentials_of(own.info()),
                {0, net::enquiry_line, 0}, network_patience(), keep_progress);
  decode(net::parley(socket.get(), keep_progress).ask(question), former);
  return former;
}

std::string family_key(const std::string& service) {
  return format("{} {}", own_home.launcher->info().family(), service);
}

std::string user_key(const std::string& service) {
  return format("* {}", service);
}

} // namespace

std::string answer_for_names(std::string_view question) {
  static std::mutex mutex;
  static auto& table = *new std::map<std::string, std::string>;
  wish what{};
  std::string service;
  std::string port_name;
  // An asker that has died may have sent only a part.
  try {
    decode(question, what, service, port_name);
  } catch (const error&) {
    return {};
  }
  const std::scoped_lock lock(mutex);
  const auto found = table.find(service);
  const auto former = found != table.end() ? std::optional(found->second) : std::nullopt;
  if (what == wish::publish)
    table.try_emplace(service, port_name);
  else if (what == wish::withdraw && former == port_name)
    table.erase(service);
  return encode(former);
}

bool publish_service(const std::string& service, const std::string& port_name) {
  if (ask_rank_zero(wish::publish, service, port_name))
    return false;
  if (!name_server::post(family_key(service), port_name)) {
    ask_rank_zero(wish::withdraw, service, port_name);
    return false;
  }
  static_cast<void>(name_server::post(user_key(service), port_name));
  return true;
}

std::optional<std::string> find_service(const std::string& service) {
  if (auto found = ask_rank_zero(wish::find, service, {}))
    return found;
  if (auto found = name_server::find(family_key(service)))
    return found;
  return name_server::find(user_key(service));
}

bool withdraw_service(const std::string& service, const std::string& port_name) {
  if (!name_server::withdraw(family_key(service), port_name))
    return false;
  static_cast<void>(name_server::withdraw(user_key(service), port_name));
  ask_rank_zero(wish::withdraw, service, port_name);
  return true;
}

} // namespace missive
