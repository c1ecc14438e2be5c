#include "transports/shm/arena.hpp"

#include "base/arithmetic.hpp"
#include "base/error.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <cerrno>

namespace missive::shm {
namespace {

using shared_word = std::atomic<std::uint64_t>;

std::size_t whole_pages(std::size_t bytes) {
  return round_up(bytes, static_cast<std::size_t>(::sysconf(_SC_PAGESIZE)));
}

std::size_t pairs_below(std::size_t rank) {
  return rank * (rank - 1) / 2;
}

} // namespace

arena::arena(unique_fd file, unsigned ranks)
    : file_(std::move(file)), ranks_(ranks), caller_words_(divide_up(ranks, 64)),
      callers_offset_(slots_offset + ranks * sizeof(rank_slot)),
      pairs_offset_(callers_offset_ + std::size_t{ranks} * shard_count *
                                          round_up(caller_words_ * sizeof(shared_word), 64)) {
  const std::size_t bytes =
      whole_pages(pairs_offset_ + pairs_below(ranks) * shard_count * sizeof(shared_word));
  grow_to(bytes);
  directory_ = mapping(file_.get(), {0, bytes});
}

rank_slot& arena::slot(peer_id rank) const noexcept {
  return reinterpret_cast<rank_slot*>(directory_.data() + slots_offset)[rank];
}

std::span<shared_word> arena::callers(peer_id rank, unsigned shard) const noexcept {
  const std::size_t stride = round_up(caller_words_, 64 / sizeof(shared_word));
  auto* const first = reinterpret_cast<shared_word*>(directory_.data() + callers_offset_);
  return {first + (std::size_t{shard} * ranks_ + rank) * stride, caller_words_};
}

shared_word& arena::pair_entry(peer_id one, peer_id other, unsigned shard) const noexcept {
  auto* const first = reinterpret_cast<shared_word*>(directory_.data() + pairs_offset_);
  return first[shard * pairs_below(ranks_) + pairs_below(std::max(one, other)) +
               std::min(one, other)];
}

block_name arena::reserve(std::size_t bytes) {
  auto& reserved = *reinterpret_cast<shared_word*>(directory_.data());
  const std::size_t rounded = whole_pages(bytes);
  const std::uint64_t offset = directory_.name().bytes + reserved.fetch_add(rounded);
  grow_to(offset + rounded);
  return {offset, rounded};
}

void arena::grow_to(std::uint64_t bytes) {
  // Past this limit the kernel would kill us with SIGXFSZ.
  if (rlimit limit{}; ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur)
    fail(errc::out_of_memory,
         "the job's shared memory needs a sparse file of {} bytes, but the file size limit is {}. "
         "Raise it with `ulimit -f unlimited`",
         bytes, limit.rlim_cur);
  // The seal refuses the call if another rank has grown the file further already.
  if (::ftruncate(file_.get(), static_cast<off_t>(bytes)) != 0 && errno != EPERM)
    fail_with_errno("grow the job's shared memory");
}

} // namespace missive::shm
