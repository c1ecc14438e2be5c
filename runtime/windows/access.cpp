#include "runtime/windows/access.hpp"

#include "base/arithmetic.hpp"

#include <algorithm>

namespace missive::windows {
namespace {

/// Small enough to stay in the first-level cache.
constexpr std::size_t scratch_bytes = 4096;
using scratch = std::array<std::byte, scratch_bytes>;

/// Where a piece of the stream lies in one run: in place, or packed into `room`.
std::byte* flatten(const buffer& data, std::size_t offset, std::size_t bytes, scratch& room) {
  if (data.layout == nullptr)
    return data.base + offset;
  data.layout->pack(data.base, offset, room.data(), bytes);
  return room.data();
}

void reduce(const sized_kernel& kernel, const buffer& target, const buffer& operand) {
  if (target.layout == nullptr && operand.layout == nullptr)
    return kernel.function(target.base, target.base, operand.base, operand.bytes / kernel.size);
  alignas(64) scratch packed_target;
  alignas(64) scratch packed_operand;
  const std::size_t chunk = scratch_bytes - (scratch_bytes % kernel.size);
  for (std::size_t offset = 0; offset < operand.bytes; offset += chunk) {
    const std::size_t bytes = std::min(chunk, operand.bytes - offset);
    std::byte* const values = flatten(target, offset, bytes, packed_target);
    kernel.function(values, values, flatten(operand, offset, bytes, packed_operand),
                    bytes / kernel.size);
    if (target.layout != nullptr)
      target.layout->unpack(target.base, offset, values, bytes);
  }
}

} // namespace

void combine(access_kind kind, const action& how, const buffer& target, const buffer& operand,
             const buffer& result) noexcept {
  if (kind == access_kind::swap)
    return swap_word(target.base, operand.base, operand.base + result.bytes, result.base,
                     result.bytes);
  if (operand.bytes <= largest_word && operand.bytes == target.bytes && target.layout == nullptr &&
      operand.layout == nullptr && result.layout == nullptr &&
      (result.bytes == 0 || result.bytes == operand.bytes))
    return combine_word(how, target.base, operand.base, result.bytes != 0 ? result.base : nullptr,
                        operand.bytes);
  copy(result, target);
  if (how.op < reduce_op::replace)
    reduce(how.kernel, target, operand);
  else if (how.writes())
    copy(target, operand);
}

datatype::footprint footprint_of(const buffer& data) {
  if (data.layout == nullptr)
    return {0, data.bytes};
  return data.layout->footprint_of(divide_up(data.bytes, data.layout->size()));
}

} // namespace missive::windows
