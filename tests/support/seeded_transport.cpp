#include "tests/support/seeded_transport.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <random>
#include <tuple>

namespace missive::test {
namespace {

struct queued_frame {
  frame_header header;
  std::vector<std::byte> payload;
  std::uint8_t kind;
};

struct pipe {
  std::deque<queued_frame> frames;
  std::atomic<std::uint64_t> word{0};
};

struct network {
  network(unsigned ranks, std::uint64_t seed) : bells(ranks), random(seed) {}

  pipe& between(peer_id from, peer_id to, unsigned shard) { return pipes[{from, to, shard}]; }
  bool one_in(unsigned chances) { return random() % chances == 0; }

  std::vector<doorbell> bells;
  std::mutex mutex;
  std::mt19937_64 random;
  std::map<std::tuple<peer_id, peer_id, unsigned>, pipe> pipes;
};

class seeded_channel final : public channel {
public:
  /// The caller holds the network's mutex.
  seeded_channel(network& net, peer_id self, peer_id peer, unsigned shard)
      : net_(net), out_(net.between(self, peer, shard)), in_(net.between(peer, self, shard)),
        peer_bell_(net.bells[peer]), shard_(shard), capacity_(1 + net.random() % 6) {
    max_payload = std::size_t{64} << net.random() % 9;
    outgoing_word = &out_.word;
    incoming_word = &in_.word;
  }

  std::byte* reserve(std::size_t size) noexcept override {
    const std::scoped_lock lock(net_.mutex);
    reserved_.resize(size + 1);
    return out_.frames.size() < capacity_ ? reserved_.data() : nullptr;
  }

  void commit(std::uint8_t kind, std::size_t size, frame_header header) noexcept override {
    const std::scoped_lock lock(net_.mutex);
    out_.frames.push_back({header, {reserved_.data(), reserved_.data() + size}, kind});
    peer_bell_.ring(shard_);
  }

  bool try_send(std::uint8_t kind, frame_header header, const std::byte* payload,
                std::size_t size) noexcept override {
    return reserve_and_commit(*this, kind, header, payload, size);
  }

  void nudge() noexcept override { peer_bell_.nudge(shard_); }

  remote_memory expose(const std::byte* data, std::size_t) override {
    return {reinterpret_cast<std::uint64_t>(data), {}};
  }
  reach reaches(const remote_memory&) override {
    return one_in(2) ? reach::own_memory : reach::none;
  }
  bool get(std::byte* to, const remote_memory& from, std::size_t offset,
           std::size_t bytes) override {
    return copy(to, reinterpret_cast<const std::byte*>(from.address) + offset, bytes);
  }
  bool put(const std::byte* from, const remote_memory& to, std::size_t offset,
           std::size_t bytes) override {
    return copy(reinterpret_cast<std::byte*>(to.address) + offset, from, bytes);
  }

  /// Hands over the next frame, and returns whether the sink wants more.
  bool deliver() {
    std::unique_lock lock(net_.mutex);
    const queued_frame next = std::move(in_.frames.front());
    in_.frames.pop_front();
    peer_bell_.ring(shard_);
    lock.unlock();
    const std::byte nothing{};
    return sink->on_frame(next.kind, next.header,
                          next.payload.empty() ? &nothing : next.payload.data(),
                          next.payload.size());
  }

private:
  bool one_in(unsigned chances) {
    const std::scoped_lock lock(net_.mutex);
    return net_.one_in(chances);
  }

  bool copy(std::byte* to, const std::byte* from, std::size_t bytes) {
    const bool fails = one_in(5);
    std::memcpy(to, from, fails ? bytes / 2 : bytes);
    return !fails;
  }

  network& net_;
  pipe& out_;
  pipe& in_;
  doorbell& peer_bell_;
  unsigned shard_;
  std::size_t capacity_;
  std::vector<std::byte> reserved_;
};

class seeded_endpoint final : public endpoint {
public:
  seeded_endpoint(network& net, peer_id self, unsigned shard, channel_listener& listener)
      : net_(net), self_(self), shard_(shard), listener_(listener), channels_(net.bells.size()) {}

  void connect(peer_id peer) override {
    {
      const std::scoped_lock lock(net_.mutex);
      channels_[peer] = std::make_unique<seeded_channel>(net_, self_, peer, shard_);
    }
    listener_.on_channel(peer, *channels_[peer]);
  }

  bool poll() override {
    doorbell& bell = net_.bells[self_];
    if ((bell.rung() & only_shard(shard_)) == 0)
      return false;
    bell.answer(shard_);
    bool delivered = false;
    for (bool more = true;;) {
      const std::vector<peer_id> senders = peers_with_frames();
      if (senders.empty())
        return delivered;
      std::unique_lock lock(net_.mutex);
      if (!more || net_.one_in(3))
        break;
      const peer_id peer = senders[net_.random() % senders.size()];
      lock.unlock();
      if (!channels_[peer])
        connect(peer);
      more = channels_[peer]->deliver();
      delivered = true;
    }
    bell.ring(shard_); // For the frames that were held back.
    return delivered;
  }

  void arm() override {}

private:
  std::vector<peer_id> peers_with_frames() {
    const std::scoped_lock lock(net_.mutex);
    std::vector<peer_id> peers;
    for (peer_id peer = 0; peer < channels_.size(); ++peer)
      if (!net_.between(peer, self_, shard_).frames.empty())
        peers.push_back(peer);
    return peers;
  }

  network& net_;
  peer_id self_;
  unsigned shard_;
  channel_listener& listener_;
  std::vector<std::unique_ptr<seeded_channel>> channels_;
};

class seeded_transport final : public transport {
public:
  seeded_transport(std::shared_ptr<network> net, peer_id self)
      : net_(std::move(net)), self_(self) {}

  std::unique_ptr<endpoint> open(unsigned shard, channel_listener& listener) override {
    return std::make_unique<seeded_endpoint>(*net_, self_, shard, listener);
  }
  doorbell& bell() noexcept override { return net_->bells[self_]; }

private:
  std::shared_ptr<network> net_;
  peer_id self_;
};

} // namespace

std::vector<std::unique_ptr<transport>> seeded_transports(unsigned ranks, std::uint64_t seed) {
  const auto net = std::make_shared<network>(ranks, seed);
  std::vector<std::unique_ptr<transport>> transports;
  for (peer_id rank = 0; rank < ranks; ++rank)
    transports.push_back(std::make_unique<seeded_transport>(net, rank));
  return transports;
}

} // namespace missive::test
