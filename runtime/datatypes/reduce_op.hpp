#pragma once

#include <cstdint>

namespace missive {

enum class reduce_op : std::uint8_t {
  max,
  min,
  sum,
  product,
  logical_and,
  logical_or,
  logical_xor,
  bitwise_and,
  bitwise_or,
  bitwise_xor,
  minloc,
  maxloc,
  /// The right operand.
  replace,
  /// The left operand.
  no_op,
};

} // namespace missive
