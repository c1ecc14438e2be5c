#include "runtime/job_transport.hpp"

#include "runtime/dynamic/names.hpp"
#include "runtime/startup/wire.hpp"
#include "runtime/survival/losses.hpp"
#include "transports/router/router.hpp"
#include "transports/shm/shm_transport.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>

namespace missive {
namespace {

class job_directory final : public net::directory {
public:
  explicit job_directory(job& joined) noexcept : job_(joined) {}

  void publish(std::string_view card) override { job_.publish(card); }
  std::string look_up(peer_id peer) override {
    const std::scoped_lock lock(mutex_);
    std::string& card = cards_[peer];
    if (card.empty())
      card = job_.address_of(static_cast<int>(peer));
    return card;
  }
  [[nodiscard]] unsigned host_of(peer_id peer) const noexcept override {
    return static_cast<unsigned>(job_.info().hosts.host_of(static_cast<int>(peer)));
  }
  [[nodiscard]] std::string host_name(peer_id peer) const override {
    return job_.info().host_names[host_of(peer)];
  }
  void end_job(std::string_view reason) noexcept override { job_.abort(EXIT_FAILURE, reason); }
  [[nodiscard]] bool outlives_ranks() const noexcept override { return job_.info().outlives_ranks; }
  [[nodiscard]] bool has_died(peer_id peer) const noexcept override {
    return survival::has_died(peer);
  }
  [[nodiscard]] bool depends_on(peer_id peer) const override { return !has_died(peer); }
  std::string answer(std::string_view question) override { return answer_for_names(question); }

private:
  job& job_;
  std::mutex mutex_;
  /// Each shard connects by itself, but the launcher is asked only once.
  std::map<peer_id, std::string> cards_;
};

} // namespace

net::credentials credentials_of(const job_info& info) {
  const wire::build build = wire::build::own();
  net::credentials own{static_cast<peer_id>(info.rank),
                       static_cast<unsigned>(info.size),
                       {},
                       build.path,
                       build.version};
  std::copy_n(info.secret.begin(), own.secret.size(), own.secret.begin());
  return own;
}

std::unique_ptr<transport> open_job_transport(job& joined, const settings& tuning) {
  job_info& info = joined.info();
  const int host = info.hosts.host_of(info.rank);
  std::unique_ptr<transport> memory = shm::open_transport(
      std::move(info.host_memory), static_cast<peer_id>(info.hosts.index_on_host(info.rank)),
      static_cast<unsigned>(info.hosts.count_on(host)), info.host_launcher, tuning);
  if (!needs_router(info.hosts.host_count() > 1, tuning))
    return memory;

  const std::vector<int> neighbours = info.hosts.ranks_on(host);
  return open_router(std::move(memory), {neighbours.begin(), neighbours.end()},
                     credentials_of(info), std::make_unique<job_directory>(joined), tuning);
}

} // namespace missive
