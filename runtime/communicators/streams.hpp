#pragma once

#include "runtime/communicators/communicator.hpp"

#include <atomic>
#include <span>
#include <vector>

namespace missive {

/// A thread's wish for a shard of its own. It gets one with its first communicator, since a message
/// stays on one shard and so the members must agree, and later streams then avoid that shard.
class stream {
public:
  explicit stream(rank_actor& actor) noexcept : actor_(actor) {}
  stream(const stream&) = delete;
  stream& operator=(const stream&) = delete;
  ~stream();

  /// Those that its communicators have used.
  [[nodiscard]] shard_set shards() const noexcept {
    return shards_.load(std::memory_order_relaxed);
  }
  void settle_on(unsigned shard_index) noexcept;

private:
  rank_actor& actor_;
  std::atomic<shard_set> shards_{0};
};

/// The streams at the two ends of a message, each by its place in its rank's list.
struct stream_pair {
  int source;
  int destination;
};

/// What the members of a communicator have agreed on about their streams.
class stream_lanes {
public:
  /// Every member of `parent` passes one stream or more, of which any may be null.
  stream_lanes(communicator& parent, std::span<stream* const> own);

  /// A duplicate of `parent` whose ordinary messages are those between first streams.
  [[nodiscard]] ref<communicator> make_communicator(communicator& parent) const;

  [[nodiscard]] int streams_of(int rank) const noexcept { return counts_[rank]; }

  /// Moves a selector or a recipient of such a communicator to the traffic between two streams.
  void redirect(const communicator& team, selector& route, stream_pair ends) const noexcept;

private:
  std::vector<int> counts_;
  /// By the place of the destination's stream.
  std::vector<unsigned> shards_;
};

} // namespace missive
