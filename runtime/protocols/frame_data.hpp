#pragma once

#include "base/copy.hpp"
#include "runtime/datatypes/buffer.hpp"
#include "runtime/mailbox/request.hpp"

// Copies between a program's buffer and a frame's payload, which another core reads or wrote.

namespace missive {

inline void write_data(const buffer& data, std::size_t offset, std::byte* payload,
                       std::size_t size) noexcept {
  if (data.layout == nullptr) [[likely]]
    copy_bytes(payload, data.base + offset, size);
  else
    data.pack(offset, payload, size);
}

inline void read_data(const buffer& data, std::size_t offset, const std::byte* payload,
                      std::size_t size) noexcept {
  if (data.layout == nullptr) [[likely]]
    copy_bytes(data.base + offset, payload, size);
  else
    data.unpack(offset, payload, size);
}

inline void combine_data(const combiner& how, const buffer& data, std::size_t offset,
                         const std::byte* payload, std::size_t size) noexcept {
  const std::byte* const operand = how.operand + offset;
  how.kernel(data.base + offset, how.message_is_left ? payload : operand,
             how.message_is_left ? operand : payload, size / how.element_size);
}

} // namespace missive
