#include "transports/router/router.hpp"

#include "transports/router/host_view.hpp"
#include "transports/router/joined_endpoint.hpp"
#include "transports/router/networks.hpp"

namespace missive {
namespace {

class routed_endpoint final : public joined_endpoint, channel_listener {
public:
  routed_endpoint(transport& host, const host_view& neighbours, bool uses_memory,
                  const networks& ways, unsigned shard, channel_listener& listener)
      : joined_endpoint(host.bell(), shard), neighbours_(neighbours), ways_(ways),
        uses_memory_(uses_memory), listener_(listener) {
    first_ = host.open(shard, *this);
    for (unsigned number = 0; number < net::most_networks; ++number)
      if (net::network* const way = ways.find(number))
        networks_.push_back((by_number_[number] = way->open(shard, listener)).get());
  }

  void connect(peer_id peer) override {
    if (uses_memory_ && neighbours_.is_shared_with(peer))
      first_->connect(neighbours_.index_of(peer));
    else
      by_number_[ways_.choose(peer)]->connect(peer);
  }

private:
  void on_channel(peer_id index, channel& opened) override {
    listener_.on_channel(neighbours_.peer_at(index), opened);
  }

  const host_view& neighbours_;
  const networks& ways_;
  bool uses_memory_;
  channel_listener& listener_;
  std::array<std::unique_ptr<endpoint>, net::most_networks> by_number_;
};

class router final : public transport {
public:
  router(std::unique_ptr<transport> host, std::vector<peer_id> neighbours,
         const net::credentials& own, std::unique_ptr<net::directory> job, const settings& tuning)
      : host_(std::move(host)), neighbours_(*host_->heap(), std::move(neighbours)),
        spans_hosts_(neighbours_.size() < own.job_size),
        uses_memory_(tuning.allows_transport("shm")), job_(std::move(job)),
        ways_(own, *job_, host_->bell(), tuning, spans_hosts_) {}

  std::unique_ptr<endpoint> open(unsigned shard, channel_listener& listener) override {
    // No sooner, since a rank sets up its fences fastest while it has one thread.
    ways_.board().start();
    return std::make_unique<routed_endpoint>(*host_, neighbours_, uses_memory_, ways_, shard,
                                             listener);
  }

  doorbell& bell() noexcept override { return host_->bell(); }
  shared_heap* heap() noexcept override { return &neighbours_; }
  [[nodiscard]] bool spans_hosts() const noexcept override { return spans_hosts_; }
  [[nodiscard]] unsigned host_of(peer_id peer) const noexcept override {
    return job_->host_of(peer);
  }
  [[nodiscard]] std::string_view way_to(peer_id peer) const override {
    return uses_memory_ && neighbours_.is_shared_with(peer) ? host_->way_to(peer)
                                                            : networks::name_of(ways_.choose(peer));
  }
  void set_stage(job_stage stage) noexcept override { ways_.board().set_stage(stage); }

private:
  std::unique_ptr<transport> host_;
  host_view neighbours_;
  bool spans_hosts_;
  bool uses_memory_;
  std::unique_ptr<net::directory> job_;
  networks ways_;
};

} // namespace

bool needs_router(bool spans_hosts, const settings& tuning) {
  networks::check_names(tuning.transports);
  return spans_hosts || !tuning.allows_transport("shm");
}

std::unique_ptr<transport> open_router(std::unique_ptr<transport> host,
                                       std::vector<peer_id> neighbours, const net::credentials& own,
                                       std::unique_ptr<net::directory> job,
                                       const settings& tuning) {
  return std::make_unique<router>(std::move(host), std::move(neighbours), own, std::move(job),
                                  tuning);
}

} // namespace missive
