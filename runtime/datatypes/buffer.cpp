#include "runtime/datatypes/buffer.hpp"

#include "base/error.hpp"

#include <algorithm>
#include <array>

namespace missive {

void fail_buffer_too_large(std::size_t count, const datatype& type) {
  fail(errc::too_large, "count is {}, and so many times {} bytes don't fit in 64 bits", count,
       type.size());
}

void copy(const buffer& to, const buffer& from) noexcept {
  const std::size_t bytes = std::min(to.bytes, from.bytes);
  if (to.base == from.base && to.layout == from.layout)
    return;
  if (to.layout == nullptr) {
    from.pack(0, to.base, bytes);
  } else if (from.layout == nullptr) {
    to.unpack(0, from.base, bytes);
  } else {
    alignas(64) std::array<std::byte, 8192> scratch;
    for (std::size_t offset = 0; offset < bytes; offset += scratch.size()) {
      const std::size_t length = std::min(scratch.size(), bytes - offset);
      from.pack(offset, scratch.data(), length);
      to.unpack(offset, scratch.data(), length);
    }
  }
}

} // namespace missive
