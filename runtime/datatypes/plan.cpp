#include "runtime/datatypes/plan.hpp"

#include "runtime/datatypes/movers.hpp"
#include "runtime/datatypes/windows.hpp"

#include <algorithm>
#include <cstring>
#include <span>

namespace missive {
namespace {

using step = plan::step;
using enum plan::step_kind;

/// Moves bytes [offset, offset + bytes) of a step, which are never none, to or from `stream`.
template <direction Way>
class walker {
public:
  explicit walker(const plan& walked) : plan_(walked) {}

  void move(const step& next, address memory, std::size_t offset, std::byte* stream,
            std::size_t bytes) const noexcept {
    if (next.kind == run)
      move_run(memory + offset, stream, bytes);
#if defined(__x86_64__)
    else if (next.cycle.count != 0)
      move_windows(Way, plan_, next.cycle, memory, offset, stream, bytes);
#endif
    else if (next.kind == sequence)
      move_members(next, memory, offset, stream, bytes);
    else
      move_items(next, memory, offset, stream, bytes);
  }

private:
  static void move_run(address memory, std::byte* stream, std::size_t bytes) noexcept {
    if constexpr (Way == direction::pack)
      std::memcpy(stream, pointer_to(memory), bytes);
    else
      std::memcpy(pointer_to(memory), stream, bytes);
  }

  void move_members(const step& list, address memory, std::size_t offset, std::byte* stream,
                    std::size_t bytes) const noexcept {
    const std::span members(&plan_.members[list.first], list.count);
    auto next = offset == 0 ? members.begin()
                            : std::ranges::upper_bound(members, offset, {}, &plan::member::end);
    std::size_t skipped = next == members.begin() ? offset : offset - next[-1].end;
    for (const std::size_t end = offset + bytes; offset != end; ++next, skipped = 0) {
      const std::size_t length = std::min(next->end, end) - offset;
      if (next->item == plan::no_step)
        move_run(memory + next->place + skipped, stream, length);
      else
        move(plan_.steps[next->item], memory + next->place, skipped, stream, length);
      offset += length;
      stream += length;
    }
  }

  void move_items(const step& parent, address memory, std::size_t offset, std::byte* stream,
                  std::size_t bytes) const noexcept {
    if (bytes == parent.bytes) {
      move_whole_items(parent, memory, 0, parent.count, stream);
      return;
    }
    const step& item = plan_.steps[parent.item];
    std::size_t index = offset < item.bytes ? 0 : offset / item.bytes;
    const std::size_t skipped = offset - index * item.bytes;
    if (skipped != 0 || bytes <= item.bytes) {
      const std::size_t length = std::min(bytes, item.bytes - skipped);
      move(item, memory + plan_.place_of(parent, index++), skipped, stream, length);
      stream += length;
      bytes -= length;
    }
    if (bytes >= item.bytes) {
      const std::size_t count = bytes / item.bytes;
      move_whole_items(parent, memory, index, count, stream);
      index += count;
      stream += count * item.bytes;
      bytes -= count * item.bytes;
    }
    if (bytes != 0)
      move(item, memory + plan_.place_of(parent, index), 0, stream, bytes);
  }

  void move_whole_items(const step& parent, address memory, std::size_t first, std::size_t count,
                        std::byte* stream) const noexcept {
    const step& item = plan_.steps[parent.item];
    if (item.kind == run) {
      move_grid<Way>(plan_.instructions, row_of(parent, first, count),
                     memory + first * parent.stride, stream);
    } else if (parent.kind == strided && item.runs <= (is_row(item) ? 3 : plan::few_runs) &&
               count >= 8) {
      move_columns(item, parent.stride, memory + first * parent.stride, count, stream);
    } else if (parent.kind == strided && is_row(item)) {
      run_grid grid = row_of(item, 0, item.count);
      grid.rows = count;
      grid.row_stride = parent.stride;
      move_grid<Way>(plan_.instructions, grid, memory + first * parent.stride, stream);
    } else {
      for (std::size_t index = first; index < first + count; ++index, stream += item.bytes)
        move(item, memory + plan_.place_of(parent, index), 0, stream, item.bytes);
    }
  }

  /// Moves the first run of many items, then the second, so that each loop has one length.
  void move_columns(const step& item, distance stride, address memory, std::size_t count,
                    std::byte* stream) const noexcept {
    constexpr std::size_t tile = 64;
    for (std::size_t done = 0; done < count; done += tile) {
      std::byte* column = stream + done * item.bytes;
      auto move_column = [&](address place, std::size_t bytes) {
        const run_grid grid{.bytes = bytes,
                            .count = std::min(tile, count - done),
                            .stride = stride,
                            .offsets = nullptr,
                            .pitch = item.bytes};
        move_grid<Way>(plan_.instructions, grid, place, column);
        column += bytes;
      };
      plan_.for_each_run(item, memory + done * stride, move_column);
    }
  }

  [[nodiscard]] bool is_row(const step& row) const noexcept {
    return row.kind != sequence && row.cycle.count == 0 && plan_.steps[row.item].kind == run;
  }

  [[nodiscard]] run_grid row_of(const step& row, std::size_t first,
                                std::size_t count) const noexcept {
    return {plan_.steps[row.item].bytes, count, row.stride,
            row.kind == listed ? &plan_.offsets[row.first + first] : nullptr};
  }

  const plan& plan_;
};

template <direction Way>
void walk(const plan& walked, const std::byte* base, std::size_t offset, const std::byte* stream,
          std::size_t bytes) noexcept {
  if (bytes != 0)
    walker<Way>(walked).move(walked.steps.back(), reinterpret_cast<address>(base) + walked.origin,
                             offset, const_cast<std::byte*>(stream), bytes);
}

} // namespace

void plan::pack(const std::byte* base, std::size_t offset, std::byte* out,
                std::size_t bytes) const noexcept {
  walk<direction::pack>(*this, base, offset, out, bytes);
}

void plan::unpack(std::byte* base, std::size_t offset, const std::byte* in,
                  std::size_t bytes) const noexcept {
  walk<direction::unpack>(*this, base, offset, in, bytes);
}

} // namespace missive
