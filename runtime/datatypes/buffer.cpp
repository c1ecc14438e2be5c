#include "runtime/datatypes/buffer.hpp"

#include "base/copy.hpp"
#include "base/error.hpp"
#include "runtime/datatypes/plan.hpp"

#include <algorithm>
#include <array>

namespace missive {
namespace {

/// Small enough to stay in the first-level cache.
constexpr std::size_t piece_bytes = 8192;
constexpr std::size_t line_bytes = 64;
/// From about this length on, `copy_lines` writes whole cache lines without reading them first.
constexpr std::size_t bulk_bytes = 2200;

/// Calls `move(start, length)` for the pieces of `bytes` bytes.
void in_pieces(std::size_t bytes, auto move) {
  for (std::size_t start = 0; start < bytes; start += piece_bytes)
    move(start, std::min(piece_bytes, bytes - start));
}

} // namespace

void buffer::pack_layout(std::size_t offset, std::byte* out, std::size_t length) const noexcept {
  const plan& moves = layout->compiled();
  if (length < bulk_bytes || moves.mean_run >= bulk_bytes) {
    moves.pack(base, offset, out, length);
    return;
  }
  // A short store has to fetch its line from the core that last read it, which takes longer than
  // packing nearby and copying again.
  alignas(line_bytes) std::array<std::byte, piece_bytes> staged;
  in_pieces(length, [&](std::size_t start, std::size_t piece) {
    moves.pack(base, offset + start, staged.data(), piece);
    copy_lines(out + start, staged.data(), piece);
  });
}

void buffer::unpack_layout(std::size_t offset, const std::byte* in,
                           std::size_t length) const noexcept {
  const plan& moves = layout->compiled();
  // With many moves to a line, the processor by itself would ask for only a few lines at a time.
  in_pieces(length, [&](std::size_t start, std::size_t piece) {
    for (std::size_t line = 0; line < piece; line += line_bytes)
      __builtin_prefetch(in + start + line);
    moves.unpack(base, offset + start, in + start, piece);
  });
}

void fail_buffer_too_large(std::size_t count, const datatype& type) {
  fail(errc::too_large, "count is {}, and so many times {} bytes don't fit in 64 bits", count,
       type.size());
}

void copy(const buffer& to, const buffer& from) noexcept {
  const std::size_t bytes = std::min(to.bytes, from.bytes);
  if (bytes == 0 || (to.base == from.base && to.layout == from.layout))
    return;
  if (to.layout == nullptr && from.layout == nullptr) {
    std::memcpy(to.base, from.base, bytes);
  } else if (to.layout == nullptr) {
    from.layout->pack(from.base, 0, to.base, bytes);
  } else if (from.layout == nullptr) {
    to.layout->unpack(to.base, 0, from.base, bytes);
  } else {
    alignas(line_bytes) std::array<std::byte, piece_bytes> staged;
    in_pieces(bytes, [&](std::size_t start, std::size_t length) {
      from.layout->pack(from.base, start, staged.data(), length);
      to.layout->unpack(to.base, start, staged.data(), length);
    });
  }
}

} // namespace missive
