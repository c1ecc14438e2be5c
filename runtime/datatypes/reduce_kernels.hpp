#pragma once

#include "runtime/datatypes/instruction_set.hpp"
#include "runtime/datatypes/reduction.hpp"

#include <array>

namespace missive {

inline constexpr std::size_t reduce_op_count = static_cast<std::size_t>(reduce_op::no_op) + 1;

/// A kernel, null where the operation isn't defined, and the packed size of what it counts.
struct sized_kernel {
  reduce_kernel function = nullptr;
  std::size_t size = 0;
};

/// The kernels of the built-in operations for one instruction set.
class kernel_table {
public:
  explicit kernel_table(instruction_set instructions) noexcept;

  /// The kernel for packed elements. `replace` and `no_op` count bytes, whatever the element.
  [[nodiscard]] sized_kernel find(reduce_op op, const element& operand) const noexcept {
    if (operand.index && op < reduce_op::replace) [[unlikely]]
      return find_for_pairs(op, operand, false);
    return kernels_[static_cast<std::size_t>(operand.value)][static_cast<std::size_t>(op)];
  }

  /// The kernel for value-index pairs that are packed or, if `padded`, laid out as C does.
  [[nodiscard]] static sized_kernel find_for_pairs(reduce_op op, const element& operand,
                                                   bool padded) noexcept;

private:
  std::array<std::array<sized_kernel, reduce_op_count>, scalar_count> kernels_;
};

/// The table for this processor.
[[nodiscard]] const kernel_table& best_kernels();

} // namespace missive
