#include "runtime/dynamic/home.hpp"

#include "runtime/startup/kernel_files.hpp"
#include "transports/net/siphash.hpp"

namespace missive {

std::uint64_t own_machine() {
  static const std::uint64_t machine = net::digest_of(own_host_name() + own_network_id());
  return machine;
}

void keep_progress() {
  own_home.actor->progress(all_shards);
}

std::chrono::seconds network_patience() {
  return std::chrono::seconds(own_home.actor->options().tuning.network_timeout);
}

} // namespace missive
