#include "runtime/files/direct.hpp"

#include "runtime/files/scratch.hpp"

#include <algorithm>
#include <cstring>
#include <tuple>

namespace missive::files {
namespace {

/// A read fetches this much with its gaps, and picks from it while it is still in the cache.
constexpr std::int64_t sieve_bytes = 256 << 10;
/// On a local file system, copying this much takes about as long as a system call.
constexpr std::int64_t bytes_worth_a_call = 16 << 10;

constexpr std::int64_t mapped_bytes = 4 << 20;
/// Every page of a mapping becomes dirty, so the runs must be close enough to touch most.
constexpr std::int64_t widest_mapped_spacing = 8 << 10;
constexpr std::int64_t fewest_mapped_runs = 8;

/// On AMD's processors the kernel's copy is many times slower if, counted within a page, it writes
/// just ahead of where it reads. A large block from `malloc` and a round offset are such a pair.
bool trips_kernel_copy(way direction, const std::byte* memory, range offsets) noexcept {
#if defined(__x86_64__)
  const std::uintptr_t apart = reinterpret_cast<std::uintptr_t>(memory) - offsets.first;
  const std::uintptr_t ahead = (direction == way::read ? apart : -apart) % scratch::page_bytes;
  return ahead != 0 && ahead < 32 && offsets.size() >= bytes_worth_a_call &&
         __builtin_cpu_is("amd");
#else
  static_cast<void>(std::tie(direction, memory, offsets));
  return false;
#endif
}

class mover {
public:
  mover(storage& disk, const view& seen, way direction, const portion& part) noexcept
      : disk_(disk), view_(seen), direction_(direction), part_(part) {}

  /// These return the position that they reached.
  std::int64_t move_runs(range positions) {
    std::int64_t next = positions.first;
    bool has_ended = false;
    view_.for_each_stripe(positions, [&](const stripe& runs) {
      for (std::int64_t index = 0; index < runs.count && !has_ended; ++index) {
        const std::int64_t offset = runs.offset + (index * runs.stride);
        const std::int64_t moved = move_run({offset, offset + runs.length}, next);
        has_ended = moved != runs.length;
        next += moved;
      }
    });
    return next;
  }

  std::int64_t move_windows() {
    const std::int64_t width = direction_ == way::read ? sieve_bytes : mapped_bytes;
    for (range rest = part_.positions;;) {
      const std::int64_t start = std::min(view_.offset_of(rest.first), INT64_MAX - width);
      const range window{rest.first, view_.position_at(start + width, rest)};
      rest.first = direction_ == way::read ? read_window(window) : write_window(window);
      if (rest.first != window.end || rest.is_empty())
        return rest.first;
    }
  }

  /// Returns the bytes that it moved.
  std::int64_t move_run(range offsets, std::int64_t position) {
    if (disk_.is_local() && trips_kernel_copy(direction_, part_.at(position), offsets))
      return move_run_by_detour(offsets, part_.at(position));
    if (direction_ == way::read)
      return disk_.read(offsets, part_.at(position));
    disk_.write(offsets, part_.at(position));
    return offsets.size();
  }

private:
  std::int64_t move_run_by_detour(range offsets, std::byte* memory) {
    std::byte* const image = sieve_.reserve_image(offsets.first, sieve_bytes);
    std::int64_t done = 0;
    for (std::int64_t moved = sieve_bytes; moved == sieve_bytes; done += moved) {
      moved = std::min(sieve_bytes, offsets.size() - done);
      const range slice{offsets.first + done, offsets.first + done + moved};
      if (direction_ == way::read) {
        moved = disk_.read(slice, image);
        std::memcpy(memory + done, image, moved);
      } else {
        std::memcpy(image, memory + done, moved);
        disk_.write(slice, image);
      }
    }
    return done;
  }

  std::int64_t read_window(range positions) {
    const range offsets = view_.offsets_of(positions);
    if (offsets.size() == positions.size() ||
        (disk_.is_local() && offsets.size() > view_.runs_in(positions) * bytes_worth_a_call))
      return move_runs(positions);
    std::byte* const image = sieve_.reserve_image(offsets.first, sieve_bytes);
    positions.end = view_.position_at(offsets.first + disk_.read(offsets, image), positions);
    view_.gather(positions, image, part_.at(positions.first));
    return positions.end;
  }

  // Reading the gaps and writing them back would lose what others write there meanwhile.
  std::int64_t write_window(range positions) {
    const range offsets = view_.offsets_of(positions);
    const auto store = [&](std::byte* image) {
      view_.scatter(positions, image, part_.at(positions.first));
    };
    if (offsets.size() != positions.size() &&
        is_worth_mapping(disk_, offsets, view_.runs_in(positions)) &&
        disk_.write_in_place(offsets, *part_.at(positions.end - 1), store))
      return positions.end;
    return move_runs(positions);
  }

  storage& disk_;
  const view& view_;
  way direction_;
  const portion& part_;
  scratch sieve_;
};

} // namespace

bool is_worth_mapping(const storage& disk, range offsets, std::int64_t runs) noexcept {
  return disk.can_map() && runs >= fewest_mapped_runs &&
         offsets.size() <= runs * widest_mapped_spacing;
}

std::int64_t move_directly(storage& disk, const view& seen, way direction, const portion& part,
                           bool atomic) {
  const range positions = part.positions;
  if (positions.is_empty())
    return 0;
  const bool is_ordered = seen.is_ordered(positions);
  const range offsets = is_ordered ? seen.offsets_of(positions) : range{0, INT64_MAX};
  const storage::range_lock lock(disk, offsets, direction, atomic);
  mover work(disk, seen, direction, part);
  if (offsets.size() == positions.size())
    return work.move_run(offsets, positions.first);
  return (is_ordered ? work.move_windows() : work.move_runs(positions)) - positions.first;
}

} // namespace missive::files
