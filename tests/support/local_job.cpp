#include "tests/support/local_job.hpp"

#include "base/error.hpp"
#include "tests/support/seeded_transport.hpp"
#include "tests/support/test_directory.hpp"
#include "transports/router/router.hpp"
#include "transports/shm/shm_transport.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>

#include <chrono>
#include <cstdlib>
#include <future>
#include <map>

namespace missive::test {

namespace {

using transports = std::vector<std::unique_ptr<transport>>;

transports share_memory(unsigned ranks, const settings& tuning) {
  const unique_fd memory(::memfd_create("missive-test", MFD_ALLOW_SEALING));
  if (!memory || ::fcntl(memory.get(), F_ADD_SEALS, F_SEAL_SHRINK) != 0)
    fail_with_errno("create shared memory");
  transports made;
  for (peer_id rank = 0; rank < ranks; ++rank)
    made.push_back(shm::open_transport(unique_fd(::dup(memory.get())), rank, ranks, 0, tuning));
  return made;
}

/// Between ssh-hosts' hosts, a job in one process uses their real interfaces.
bool is_in_test_bed() {
  return std::getenv("TESTBED_HOSTFILE") != nullptr;
}

/// Calls `open` in the network of one of the test bed's first three hosts.
std::unique_ptr<transport> open_on(unsigned host, function_ref<std::unique_ptr<transport>()> open) {
  struct nobody final : channel_listener {
    void on_channel(peer_id, channel&) override {}
  };
  const auto enter_and_open = [&] {
    const std::string path = format("/run/netns/host{}", (host % 3) + 1);
    if (::setns(unique_fd(::open(path.c_str(), O_RDONLY)).get(), CLONE_NEWNET) != 0)
      fail_with_errno("enter " + path);
    std::unique_ptr<transport> opened = open();
    // This starts the switchboard's thread, which stays in that network.
    nobody listener;
    (void)opened->open(0, listener);
    return opened;
  };
  return is_in_test_bed() ? std::async(std::launch::async, enter_and_open).get() : open();
}

transports route(const std::vector<unsigned>& hosts, const settings& tuning) {
  const auto book = std::make_shared<address_book>(hosts);
  std::map<unsigned, std::vector<peer_id>> ranks_by_host;
  for (peer_id rank = 0; rank < hosts.size(); ++rank)
    ranks_by_host[hosts[rank]].push_back(rank);
  transports made(hosts.size());
  for (const auto& entry : ranks_by_host) {
    const std::vector<peer_id>& ranks = entry.second;
    transports memory = share_memory(ranks.size(), tuning);
    for (std::size_t index = 0; index < ranks.size(); ++index)
      made[ranks[index]] = open_on(entry.first, [&] {
        return open_router(std::move(memory[index]), ranks, book->credentials_of(ranks[index]),
                           std::make_unique<test_directory>(book, ranks[index]), tuning);
      });
  }
  return made;
}

bool is_over_verbs() {
  return std::getenv("TEST_OVER_VERBS") != nullptr;
}

carrier carrier_for(carrier wanted) {
  if (is_over_verbs() && wanted <= carrier::tiny_shared_memory)
    return wanted == carrier::shared_memory ? carrier::verbs : carrier::tiny_verbs;
  return wanted;
}

} // namespace

std::vector<carrier> every_carrier() {
  if (is_over_verbs())
    return {carrier::verbs, carrier::tiny_verbs};
  return {carrier::shared_memory, carrier::tiny_shared_memory, carrier::seeded, carrier::tcp,
          carrier::several_hosts};
}

transports make_transports(const job_options& options) {
  const auto ranks = static_cast<unsigned>(options.ranks);
  settings tuning = options.tuning;
  tuning.interfaces = is_in_test_bed() ? "eth0" : "127.0.0.1";
  std::vector<unsigned> hosts = options.hosts;
  switch (carrier_for(options.transport)) {
  case carrier::seeded:
    return seeded_transports(ranks, options.seed);
  case carrier::tcp:
    tuning.transports = "tcp";
    return route(std::vector<unsigned>(ranks), tuning);
  case carrier::tiny_verbs:
    tuning.pinned_limit = options.seed % 2 == 0 ? 64 << 10 : 400 << 10;
    [[fallthrough]];
  case carrier::verbs:
    tuning.transports = "verbs";
    tuning.rdma_threshold = 0;
    return route(std::vector<unsigned>(ranks), tuning);
  case carrier::several_hosts:
    tuning.transports = "shm,tcp";
    while (hosts.size() < ranks)
      hosts.push_back(hosts.size() % (is_in_test_bed() ? 3 : 2));
    return route(hosts, tuning);
  case carrier::tiny_shared_memory:
    tuning.channel_bytes = 1;
    [[fallthrough]];
  default:
    return share_memory(ranks, tuning);
  }
}

local_job::local_job(const job_options& options) {
  const group_ref everyone = make_ref<group>(0, options.ranks);
  for (auto& carrier : make_transports(options)) {
    const int rank = size();
    actors_.push_back(std::make_unique<rank_actor>(
        std::move(carrier),
        rank_options{static_cast<peer_id>(rank), static_cast<unsigned>(options.ranks),
                     options.crowded, options.multithreaded, options.tuning}));
    worlds_.push_back(make_ref<communicator>(*actors_.back(), everyone, rank,
                                             communicator_identity{options.seed << 2, 0}));
  }
}

void local_job::progress_until(function_ref<bool()> done) const {
  using clock = std::chrono::steady_clock;
  for (auto last_event = clock::now(); !done();) {
    for (const auto& rank : actors_)
      if (rank->progress(all_shards))
        last_event = clock::now();
    if (clock::now() - last_event > std::chrono::seconds(20))
      throw std::runtime_error("the job hangs");
  }
}

void local_job::run(function_ref<void(communicator&)> body) const {
  std::vector<std::future<void>> threads;
  threads.reserve(worlds_.size());
  for (const auto& own : worlds_)
    threads.push_back(std::async(std::launch::async, [&] { body(*own); }));
  for (auto& thread : threads)
    thread.get();
}

} // namespace missive::test
