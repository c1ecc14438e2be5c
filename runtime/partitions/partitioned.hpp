#pragma once

#include "runtime/collectives/operands.hpp"
#include "runtime/communicators/communicator.hpp"

#include <atomic>
#include <cstddef>
#include <limits>
#include <vector>

// A partitioned transfer is a message whose parts become ready, and arrive, one by one.
//
// The nth send that a rank makes for one peer and tag pairs with the peer's nth receive, and both
// work out a context for the pair without a message. The sender cuts its data into slices of whole
// partitions, and says how in a `slicing` when it first starts. Each slice is an ordinary message
// whose tag is its number, sent by the thread that marks the last of its partitions.

namespace missive {

/// What both ends have in common. `start` needs the last round to be done, and no other call.
class partitioned_transfer {
public:
  partitioned_transfer(const partitioned_transfer&) = delete;
  partitioned_transfer& operator=(const partitioned_transfer&) = delete;

  /// True before the first start too. Obeys the rules of `condition::holds`.
  [[nodiscard]] bool is_done() const noexcept;
  /// Gives the shard, and once `is_done()` the outcome and what a receive got.
  [[nodiscard]] const request& promise() const noexcept;

protected:
  struct slicing {
    std::uint64_t bytes;
    std::uint64_t slices;
    std::uint64_t slice_bytes;
  };

  static constexpr int slicing_tag = std::numeric_limits<int>::max();

  partitioned_transfer(rank_actor& actor, const selector& pair, const collectives::array& partition,
                       std::size_t partitions);
  ~partitioned_transfer() = default;

  [[nodiscard]] selector label(int tag) const noexcept;
  /// Whole elements of the data, by their place in its packed bytes.
  [[nodiscard]] buffer part(std::size_t offset, std::size_t bytes) const;
  void make_transfers(std::size_t count);
  void begin_round() noexcept;
  [[nodiscard]] bool transfers_are_done() const noexcept;

  rank_actor& actor_;
  const datatype_ref type_;
  const void* const address_;
  const std::size_t partition_bytes_;
  const std::size_t bytes_;
  slicing slicing_{};
  /// Done once only `transfers_` are left to wait for.
  request promise_;
  /// One for each slice, and on the sending end one more for the slicing.
  std::vector<request> transfers_;

private:
  selector pair_;
  /// So many of `transfers_` are known to be done, which keeps polling linear.
  mutable std::atomic<std::size_t> finished_{0};
};

class partitioned_send final : public partitioned_transfer {
public:
  /// The data is `partitions` times `partition`, one after the other.
  partitioned_send(communicator& team, int destination, int tag,
                   const collectives::array& partition, std::size_t partitions);

  void start();

  /// Hands over the partitions in [first, end). Threads may call it at once. Throws
  /// `errc::invalid_argument`, and marks none, if one is ready already or no round is under way.
  void mark_ready(std::size_t first, std::size_t end);

private:
  struct alignas(64) countdown {
    std::atomic<std::size_t> left;
  };

  [[nodiscard]] std::size_t partitions_a_slice() const noexcept {
    return std::size_t{1} << slice_shift_;
  }
  void send(request& promise, int tag, const buffer& data);
  void send_slice(std::size_t slice);

  peer_id peer_;
  int slice_shift_;
  bool has_sent_slicing_ = false;
  /// Flips in each round, and a partition's mark with it when it is ready.
  bool round_ = false;
  std::vector<std::atomic<bool>> marks_;
  /// The partitions that each slice still waits for.
  std::vector<countdown> unready_;
  /// During a round, only the shard's owner uses this.
  std::size_t unsent_slices_ = 0;
};

class partitioned_receive final : public partitioned_transfer, private continuation {
public:
  partitioned_receive(communicator& team, int source, int tag, const collectives::array& partition,
                      std::size_t partitions);
  virtual ~partitioned_receive() = default;

  void start();

  /// Whether a partition holds its data, after making progress once if it didn't. Threads may call
  /// it at once, also while another waits for the whole.
  [[nodiscard]] bool has_arrived(std::size_t partition);

private:
  [[nodiscard]] bool holds() const noexcept override;
  void resume() noexcept override;
  void adopt_slicing();
  /// Returns whether the slices go straight to their places.
  [[nodiscard]] bool post_slices();
  [[nodiscard]] bool is_filled(std::size_t partition) const noexcept;

  request slicing_receive_;
  bool knows_slicing_ = false;
  /// Takes the slices if they would split an element of a datatype with gaps.
  std::vector<std::byte> staging_;
};

} // namespace missive
