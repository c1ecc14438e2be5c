#pragma once

#include "runtime/datatypes/datatype.hpp"

#include <cstddef>
#include <cstring>

namespace missive {

/// Memory to send from or receive into, seen as a stream of `bytes` packed bytes.
/// Owns nothing: whoever keeps one past a call keeps a `datatype_ref` to its layout too.
struct buffer {
  std::byte* base = nullptr;
  std::size_t bytes = 0;
  /// Null when the data is the run [base, base + bytes).
  const datatype* layout = nullptr;

  /// Copies bytes [offset, offset + length) of the stream to `out`. This and `unpack` are tuned for
  /// a channel that another core shares; `copy` is faster within one's own memory.
  void pack(std::size_t offset, std::byte* out, std::size_t length) const noexcept {
    if (layout != nullptr)
      pack_layout(offset, out, length);
    else if (length != 0)
      std::memcpy(out, base + offset, length);
  }

  /// Fills bytes [offset, offset + length) of the stream from `in`.
  void unpack(std::size_t offset, const std::byte* in, std::size_t length) const noexcept {
    if (layout != nullptr)
      unpack_layout(offset, in, length);
    else if (length != 0)
      std::memcpy(base + offset, in, length);
  }

private:
  void pack_layout(std::size_t offset, std::byte* out, std::size_t length) const noexcept;
  void unpack_layout(std::size_t offset, const std::byte* in, std::size_t length) const noexcept;
};

[[noreturn, gnu::cold]] void fail_buffer_too_large(std::size_t count, const datatype& type);

[[nodiscard]] inline buffer make_buffer(const void* address, std::size_t bytes) noexcept {
  return {static_cast<std::byte*>(const_cast<void*>(address)), bytes, nullptr};
}

/// Throws `errc::too_large` if the packed size overflows.
[[nodiscard]] inline buffer make_buffer(const void* address, std::size_t count,
                                        const datatype& type) {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, type.size(), &bytes)) [[unlikely]]
    fail_buffer_too_large(count, type);
  if (type.is_dense() || count == 0 || (count == 1 && type.is_one_run())) [[likely]]
    return {displace(address, type.true_lower_bound()), bytes, nullptr};
  return {displace(address, 0), bytes, &type};
}

/// Copies as many bytes as the shorter stream has. The two are the same buffer or don't overlap.
void copy(const buffer& to, const buffer& from) noexcept;

} // namespace missive
