#include "runtime/windows/memory.hpp"

#include "base/arithmetic.hpp"
#include "runtime/collectives/vote.hpp"
#include "runtime/device/region.hpp"
#include "runtime/windows/shared_locks.hpp"

#include <algorithm>

namespace missive::windows {
namespace {

constexpr std::size_t page_bytes = 4096;
/// More than any host has, and so little that sums of it don't overflow.
constexpr std::size_t impossible_bytes = std::size_t{1} << 56;
/// Of the 65,530 that the kernel allows a process.
constexpr int most_mappings = 16384;

std::atomic<int> mappings_in_process = 0;

bool is_neighbour(const communicator& team, int rank) {
  const shared_heap* const heap = team.actor().heap();
  return rank == team.rank() ||
         (heap != nullptr && heap->is_shared_with(team.members()->peer(rank)));
}

template <class T>
std::vector<T> gather_all(communicator& team, const T& own) {
  std::vector<T> all(static_cast<std::size_t>(team.size()));
  all[team.rank()] = own;
  const auto each = collectives::blocks::regular(all.data(), sizeof own, collectives::byte_type());
  collectives::run(team, collectives::allgather{{}, each});
  return all;
}

/// Each is true afterwards only if it was on every rank.
struct verdict {
  bool has_memory;
  bool has_block;
  bool maps_all;
};

void agree(communicator& team, verdict& own) {
  const reduction both(reduce_op::bitwise_and, collectives::byte_type());
  collectives::run(team, collectives::allreduce{{&own, &own, sizeof own, both}});
}

} // namespace

bool shares_memory(const communicator& team) {
  for (int rank = 0; rank < team.size(); ++rank)
    if (!is_neighbour(team, rank))
      return false;
  return true;
}

/// What a rank tells the others of its part.
struct window_memory::record {
  std::byte* address;
  std::uint64_t bytes;
  std::int64_t unit;
  /// Set if the program's memory is in the shared heap.
  block_place in_heap;
  std::uint32_t number;
  /// Unless it is zero, the part is to lie in the host's block, at a multiple of this.
  std::uint16_t alignment;
  /// Unused bytes between there and the part.
  std::uint16_t lead;
  bool allows_gaps;
  bool is_on_device;
};

window_memory::window_memory(rank_actor& actor, int ranks)
    : parts_(static_cast<std::size_t>(ranks)), heap_(actor.heap()) {}

window_memory::~window_memory() {
  release();
}

void window_memory::release() noexcept {
  mappings_in_process.fetch_sub(static_cast<int>(mappings_.size()), std::memory_order_relaxed);
  mappings_.clear();
  if (block_ != nullptr)
    heap_->free_buffer(std::exchange(block_, nullptr));
  for (void* const block : std::exchange(private_blocks_, {}))
    std::free(block);
}

std::byte* window_memory::map(const block_place& where) noexcept try {
  if (where.block.bytes == 0 ||
      mappings_in_process.load(std::memory_order_relaxed) >= most_mappings)
    return nullptr;
  mappings_.push_back(heap_->attach(where.block));
  mappings_in_process.fetch_add(1, std::memory_order_relaxed);
  return mappings_.back().data() + where.offset;
} catch (const std::exception&) {
  return nullptr; // Orders serve as well.
}

std::byte* window_memory::allocate(std::size_t bytes, std::size_t alignment) {
  void*& block = private_blocks_.emplace_back();
  if (bytes < impossible_bytes)
    block = std::aligned_alloc(alignment, round_up(std::max<std::size_t>(bytes, 1), alignment));
  return static_cast<std::byte*>(block);
}

void window_memory::set_up(communicator& team, const contribution& own, std::uint32_t number) {
  const bool needs_block = own.kind == flavor::shared;
  if (try_set_up(team, own, number,
                 needs_block || team.actor().options().tuning.allows_transport("shm")))
    return;
  if (needs_block)
    fail(errc::out_of_memory, "the host has no room for the window, or has too many windows");
  release();
  if (!try_set_up(team, own, number, false))
    throw std::bad_alloc();
}

window_memory::record window_memory::describe(const contribution& own, std::uint32_t number,
                                              bool has_block) {
  record mine{
      static_cast<std::byte*>(own.base), own.bytes, own.unit, {}, number, 0, 0, true, false};
  if (own.kind == flavor::dynamic) {
    mine.bytes = INT64_MAX;
  } else if (own.kind == flavor::created) {
    mine.is_on_device = device::holds(make_buffer(own.base, own.bytes));
    if (has_block && own.bytes != 0)
      mine.in_heap = heap_->find_buffer(mine.address, own.bytes);
  } else if (has_block && (own.kind == flavor::shared || own.alignment <= page_bytes)) {
    // A large part gets pages of its own, which then lie near whoever touches them first.
    const std::size_t least = own.bytes >= page_bytes ? page_bytes : false_sharing_range;
    mine.alignment = static_cast<std::uint16_t>(std::clamp(own.alignment, least, page_bytes));
    mine.allows_gaps = own.kind != flavor::shared || own.allows_gaps;
    // A copy is slower if, counted within a page, it writes just ahead of where it reads. A get
    // into a large block from `malloc` would.
    if (own.kind == flavor::allocated && own.bytes >= page_bytes && own.alignment < page_bytes)
      mine.lead = page_bytes / 2;
  } else {
    mine.address = allocate(own.bytes, own.alignment);
  }
  return mine;
}

/// Collective. Null if `bytes` is zero, or on failure.
std::byte* window_memory::open_block(communicator& team, std::span<const int> neighbours,
                                     std::size_t bytes, std::size_t zeroed) {
  std::byte* block = nullptr;
  block_place where;
  if (bytes != 0 && neighbours.front() == team.rank()) {
    if (neighbours.size() == 1)
      block = allocate(bytes, false_sharing_range);
    else if (block_ = heap_->allocate_buffer(bytes); block_ != nullptr)
      where = heap_->find_buffer(block = static_cast<std::byte*>(block_), bytes);
    if (block != nullptr)
      std::memset(block, 0, zeroed);
  }
  where = gather_all(team, where)[neighbours.front()];
  return neighbours.front() == team.rank() ? block : map(where);
}

bool window_memory::try_set_up(communicator& team, const contribution& own, std::uint32_t number,
                               bool shares) {
  std::vector<int> neighbours;
  for (int rank = 0; rank < team.size(); ++rank)
    if (shares ? is_neighbour(team, rank) : rank == team.rank())
      neighbours.push_back(rank);
  const record mine = describe(own, number, neighbours.size() > 1);
  const std::vector<record> all = gather_all(team, mine);

  const bool shares_locks = neighbours.size() == all.size();
  const std::size_t lock_bytes = shares_locks ? shared_locks::bytes_for(team.size()) : 0;
  const bool has_gaps = std::ranges::all_of(all, &record::allows_gaps);
  std::vector<std::size_t> offsets;
  std::size_t used = lock_bytes;
  for (const int rank : neighbours) {
    const record& next = all[rank];
    const bool is_aligned = next.alignment != 0 && (has_gaps || offsets.empty());
    offsets.push_back(used = round_up(used, is_aligned ? next.alignment : 1) + next.lead);
    if (next.alignment != 0)
      used = std::min(used + std::min(next.bytes, impossible_bytes), impossible_bytes);
  }
  std::byte* const block = open_block(team, neighbours, used, lock_bytes);
  locks_ = shares_locks ? block : nullptr;
  is_on_device_ = mine.is_on_device;

  for (std::size_t rank = 0; rank < all.size(); ++rank) {
    part& next = parts_[rank];
    next.base = all[rank].address;
    next.bytes = all[rank].bytes;
    next.unit = all[rank].unit;
    next.number = all[rank].number;
    next.is_mapped = next.admits_kernel = false;
  }
  for (std::size_t index = 0; index < neighbours.size(); ++index) {
    const record& given = all[neighbours[index]];
    part& next = parts_[neighbours[index]];
    if (own.kind == flavor::dynamic || given.is_on_device)
      continue;
    next.is_mapped = true;
    // An empty part between two that follow each other still has a place.
    if (given.alignment != 0 && (given.bytes != 0 || !has_gaps))
      next.base = displace(block, static_cast<std::int64_t>(offsets[index]));
    else if (neighbours[index] == team.rank() || given.bytes == 0)
      continue;
    else if (std::byte* const mapped = map(given.in_heap))
      next.base = mapped;
    else
      next.is_mapped = false;
    next.admits_kernel = !next.is_mapped;
  }
  for (part& next : parts_)
    next.prefers_kernel = next.admits_kernel && team.actor().options().crowded;

  const bool allocates = own.kind == flavor::allocated || own.kind == flavor::shared;
  verdict outcome{!allocates || mine.alignment != 0 || mine.address != nullptr,
                  used == 0 || block != nullptr,
                  shares_locks && std::ranges::all_of(parts_, &part::is_mapped)};
  agree(team, outcome);
  if (!outcome.has_memory)
    fail(errc::out_of_memory,
         "a rank cannot allocate its part of the window; this one's is {} bytes", own.bytes);
  is_mapped_by_all_ = outcome.maps_all;
  return outcome.has_block;
}

} // namespace missive::windows
