#include "runtime/windows/orders.hpp"

namespace missive::windows {
namespace {

action read_action(label given) {
  const bool has_index = given.index != label::no_index;
  if (given.op > reduce_op::no_op || static_cast<std::size_t>(given.value) >= scalar_count ||
      (has_index && given.index >= scalar_count))
    fail_malformed_frame();
  action how{given.op, {given.value}};
  if (has_index)
    how.kind.index = static_cast<scalar>(given.index);
  if (how.op < reduce_op::replace) {
    how.kernel = best_kernels().find(how.op, how.kind);
    if (how.kernel.function == nullptr)
      fail_malformed_frame();
  }
  return how;
}

} // namespace

order::order(label given, std::uint64_t at, const std::byte* payload, std::size_t size)
    : wants_answer(given.wants_answer != 0), how(read_action(given)), offset(at), operand(payload) {
  switch (given.what) {
  case verb::update:
    sizes.operand_bytes = size;
    return;
  case verb::exchange:
    sizes.operand_bytes = sizes.result_bytes = size;
    return;
  case verb::swap:
    if (size > 2 * largest_word)
      fail_malformed_frame();
    kind = access_kind::swap;
    sizes.operand_bytes = size;
    sizes.result_bytes = size / 2;
    return;
  case verb::read:
    sizes.result_bytes = read_as<std::uint32_t>(payload, size);
    break;
  default:
    sizes = read_as<terms>(payload, size);
    if (sizes.is_atomic == 0)
      kind = access_kind::plain;
    if (sizes.is_apart != 0)
      return;
    size -= sizeof sizes;
    if (sizes.layout_bytes > size || sizes.operand_bytes != size - sizes.layout_bytes)
      fail_malformed_frame();
    layout = payload + sizeof sizes;
    operand = layout + sizes.layout_bytes;
  }
  if (sizes.result_bytes > most_in_frames)
    fail_malformed_frame();
}

} // namespace missive::windows
