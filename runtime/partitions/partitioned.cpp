#include "runtime/partitions/partitioned.hpp"

#include "base/arithmetic.hpp"
#include "runtime/device/local.hpp"
#include "runtime/progress/shard.hpp"

#include <algorithm>
#include <bit>

namespace missive {
namespace {

// Small partitions share a slice, unless they are so few that a message each costs little.
constexpr std::size_t worthwhile_slice = 8192;
constexpr std::size_t few_slices = 64;

/// The logarithm of the partitions in a slice, which spares `mark_ready` a division.
int slice_shift(std::size_t partitions, std::size_t partition_bytes) {
  const std::size_t worthwhile =
      divide_up(worthwhile_slice, std::max<std::size_t>(partition_bytes, 1));
  return std::countr_zero(std::bit_ceil(std::min(divide_up(partitions, few_slices), worthwhile)));
}

enum class end : std::uint8_t { sending, receiving };

/// The next pair's shard, and its envelope but for the tag.
selector next_pair(communicator& team, end own, int sender, int receiver, int tag) {
  const std::uint64_t series = mix(mix(mix(team.identity().context, sender), receiver), tag);
  selector pair = team.from(sender, tag);
  // The ends count apart, since a rank may send to itself.
  pair.label.context =
      derive_context(series, team.count_use(mix(series, static_cast<unsigned>(own))));
  return pair;
}

std::size_t total_bytes(const collectives::array& partition, std::size_t partitions) {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(partition.data().bytes, partitions, &bytes))
    fail(errc::too_large, "the size of {} partitions of {} elements doesn't fit in 64 bits",
         partitions, partition.count);
  return bytes;
}

void begin_finished(request& promise, unsigned shard_index) noexcept {
  promise.begin(shard_index);
  promise.done.store(true, std::memory_order_relaxed);
}

} // namespace

partitioned_transfer::partitioned_transfer(rank_actor& actor, const selector& pair,
                                           const collectives::array& partition,
                                           std::size_t partitions)
    : actor_(actor), type_(partition.type), address_(partition.address),
      partition_bytes_(partition.data().bytes), bytes_(total_bytes(partition, partitions)),
      pair_(pair) {
  begin_finished(promise_, pair.home->index());
}

selector partitioned_transfer::label(int tag) const noexcept {
  return {pair_.home, {pair_.label.context, pair_.label.source, tag}};
}

buffer partitioned_transfer::part(std::size_t offset, std::size_t bytes) const {
  if (bytes == 0)
    return {};
  const auto skipped = static_cast<std::int64_t>(offset / type_->size());
  return make_buffer(displace(address_, skipped * type_->extent()), bytes / type_->size(), *type_);
}

void partitioned_transfer::make_transfers(std::size_t count) {
  transfers_ = std::vector<request>(count);
  for (request& transfer : transfers_)
    begin_finished(transfer, promise_.shard);
}

void partitioned_transfer::begin_round() noexcept {
  finished_.store(0, std::memory_order_relaxed);
  promise_.done.store(false, std::memory_order_relaxed);
}

bool partitioned_transfer::transfers_are_done() const noexcept {
  const std::size_t known = finished_.load(std::memory_order_acquire);
  std::size_t finished = known;
  while (finished < transfers_.size() && transfers_[finished].is_done())
    ++finished;
  if (finished != known)
    finished_.store(finished, std::memory_order_release);
  return finished == transfers_.size();
}

bool partitioned_transfer::is_done() const noexcept {
  return promise_.is_done() && transfers_are_done();
}

const request& partitioned_transfer::promise() const noexcept {
  if (is_done())
    for (const request& transfer : transfers_)
      if (transfer.outcome != errc::ok && transfer.outcome != errc::truncated)
        return transfer;
  return promise_;
}

partitioned_send::partitioned_send(communicator& team, int destination, int tag,
                                   const collectives::array& partition, std::size_t partitions)
    : partitioned_transfer(team.actor(),
                           next_pair(team, end::sending, team.rank(), destination, tag), partition,
                           partitions),
      peer_(team.addressed()->peer(destination)),
      slice_shift_(slice_shift(partitions, partition_bytes_)), marks_(partitions),
      unready_(divide_up(partitions, partitions_a_slice())) {
  slicing_ = {bytes_, unready_.size(), partitions_a_slice() * partition_bytes_};
  make_transfers(slicing_.slices + 1);
}

void partitioned_send::send(request& promise, int tag, const buffer& data) {
  const recipient to{label(tag), peer_};
  if (!try_send(to, data))
    start_send(promise, to, data);
}

void partitioned_send::start() {
  if (!has_sent_slicing_)
    send(transfers_.back(), slicing_tag, make_buffer(&slicing_, sizeof slicing_));
  has_sent_slicing_ = true;
  begin_round();
  if (marks_.empty())
    return promise_.done.store(true, std::memory_order_release);
  round_ = !round_;
  std::size_t left = marks_.size();
  for (countdown& slice : unready_) {
    slice.left.store(std::min(left, partitions_a_slice()), std::memory_order_relaxed);
    left -= std::min(left, partitions_a_slice());
  }
  unsent_slices_ = unready_.size();
}

void partitioned_send::mark_ready(std::size_t first, std::size_t end) {
  for (std::size_t partition = first; partition < end; ++partition)
    if (marks_[partition].load(std::memory_order_relaxed) == round_)
      fail(errc::invalid_argument, "partition {} is ready already, or the send hasn't been started",
           partition);
  for (std::size_t partition = first; partition < end; ++partition)
    marks_[partition].store(round_, std::memory_order_relaxed);
  // After the last countdown, another thread may finish the round and destroy this object.
  while (first < end) {
    const std::size_t slice = first >> slice_shift_;
    const std::size_t marked = std::min(end, (slice + 1) << slice_shift_) - first;
    first += marked;
    // A locked instruction would wait until the last slice has left this core.
    if (marked == partitions_a_slice() ||
        unready_[slice].left.fetch_sub(marked, std::memory_order_acq_rel) == marked)
      send_slice(slice);
  }
}

[[gnu::noinline]] void partitioned_send::send_slice(std::size_t slice) {
  const std::size_t offset = slice * slicing_.slice_bytes;
  send(transfers_[slice], static_cast<int>(slice),
       part(offset, std::min<std::size_t>(slicing_.slice_bytes, bytes_ - offset)));
  bool is_last = false;
  actor_.shard_at(promise_.shard).owner().run([&] { is_last = --unsent_slices_ == 0; });
  if (is_last)
    actor_.complete(promise_);
}

partitioned_receive::partitioned_receive(communicator& team, int source, int tag,
                                         const collectives::array& partition,
                                         std::size_t partitions)
    : partitioned_transfer(team.actor(), next_pair(team, end::receiving, source, team.rank(), tag),
                           partition, partitions) {
  promise_.label = team.from(source, tag).label;
  promise_.bytes = 0;
}

void partitioned_receive::start() {
  begin_round();
  if (!knows_slicing_)
    start_receive(slicing_receive_, label(slicing_tag), make_buffer(&slicing_, sizeof slicing_));
  else if (post_slices())
    return promise_.done.store(true, std::memory_order_release);
  actor_.suspend(promise_.shard, *this);
}

bool partitioned_receive::holds() const noexcept {
  return knows_slicing_ ? transfers_are_done() : slicing_receive_.is_done();
}

void partitioned_receive::resume() noexcept {
  try {
    if (knows_slicing_) {
      return device::finish_with_copy(promise_, actor_.shard_at(promise_.shard), part(0, bytes_),
                                      make_buffer(staging_.data(), staging_.size()));
    } else {
      adopt_slicing();
      if (!post_slices())
        return actor_.suspend(promise_.shard, *this);
    }
  } catch (const std::bad_alloc&) {
    promise_.outcome = errc::out_of_memory;
  }
  actor_.complete(promise_);
}

void partitioned_receive::adopt_slicing() {
  promise_.bytes = std::min<std::size_t>(slicing_.bytes, bytes_);
  promise_.outcome = slicing_.bytes > bytes_ ? errc::truncated : errc::ok;
  const auto splits_element = [&](std::size_t offset) { return offset % type_->size() != 0; };
  if (part(0, bytes_).layout != nullptr &&
      (splits_element(slicing_.slice_bytes) || splits_element(promise_.bytes)))
    staging_.resize(promise_.bytes);
  make_transfers(slicing_.slices);
  knows_slicing_ = true;
}

bool partitioned_receive::post_slices() {
  const buffer whole =
      staging_.empty() ? part(0, bytes_) : make_buffer(staging_.data(), staging_.size());
  for (std::size_t slice = 0; slice < transfers_.size(); ++slice) {
    const std::size_t offset = std::min<std::size_t>(slice * slicing_.slice_bytes, promise_.bytes);
    const std::size_t bytes = std::min<std::size_t>(slicing_.slice_bytes, promise_.bytes - offset);
    start_receive(transfers_[slice], label(static_cast<int>(slice)),
                  whole.layout != nullptr ? part(offset, bytes)
                                          : make_buffer(whole.base + offset, bytes));
  }
  return staging_.empty();
}

bool partitioned_receive::is_filled(std::size_t partition) const noexcept {
  if (!promise_.is_done())
    return false;
  const std::size_t begin = partition * partition_bytes_;
  const std::size_t end = std::min(begin + partition_bytes_, promise_.bytes);
  if (begin >= end || transfers_.empty())
    return transfers_are_done();
  for (std::size_t slice = begin / slicing_.slice_bytes; slice * slicing_.slice_bytes < end;
       ++slice)
    if (!transfers_[slice].is_done())
      return false;
  return true;
}

bool partitioned_receive::has_arrived(std::size_t partition) {
  if (is_filled(partition))
    return true;
  actor_.progress(promise_.shards());
  return is_filled(partition);
}

} // namespace missive
