#pragma once

#include "runtime/datatypes/datatype.hpp"
#include "runtime/datatypes/reduce_op.hpp"

#include <cstddef>
#include <cstdint>

namespace missive {

/// out[i] = left[i] op right[i] for `count` packed elements. `out` may be exactly `left` or
/// `right`, and no pointer needs to be aligned. Signed overflow wraps.
using reduce_kernel = void (*)(void* out, const void* left, const void* right,
                               std::size_t count) noexcept;

/// inout[i] = in[i] op inout[i] for laid-out arrays of `count` of the reduction's datatype.
using reduce_function = void (*)(const void* context, const void* in, void* inout,
                                 std::size_t count);

/// An operation bound to a datatype. Owns neither the datatype nor a user function's context.
class reduction {
public:
  /// A placeholder to assign to.
  reduction() = default;
  /// Throws `errc::invalid_operation` unless `op` is defined for the one element of `type`.
  reduction(reduce_op op, const datatype& type);
  reduction(reduce_function function, const void* context, bool commutative,
            const datatype& type) noexcept
      : type_(&type), function_(function), context_(context), commutative_(commutative) {}

  /// out[i] = left[i] op right[i] for laid-out arrays of `count` of the datatype. `out` may be
  /// exactly `left` or `right`. Never writes a gap and never swaps the operands. A user function
  /// is cheapest when `out` is `right`.
  void apply(void* out, const void* left, const void* right, std::size_t count) const {
    if (kernel_ != nullptr) [[likely]] {
      const std::int64_t first = type_->true_lower_bound();
      kernel_(displace(out, first), displace(left, first), displace(right, first),
              count * elements_);
    } else {
      apply_general(out, left, right, count);
    }
  }

  [[nodiscard]] bool is_commutative() const noexcept { return commutative_; }
  [[nodiscard]] bool is_user_defined() const noexcept { return function_ != nullptr; }
  /// Unless it `is_user_defined()`.
  [[nodiscard]] reduce_op built_in() const noexcept { return op_; }
  [[nodiscard]] const datatype& type() const noexcept { return *type_; }

  /// Reduces any aligned piece of the packed stream. Null unless the operation is built in, the
  /// type is dense, and the size of its element divides 64.
  [[nodiscard]] reduce_kernel kernel() const noexcept { return kernel_; }
  /// The bytes of what `kernel()` counts.
  [[nodiscard]] std::size_t element_size() const noexcept { return element_size_; }

private:
  void apply_general(void* out, const void* left, const void* right, std::size_t count) const;

  const datatype* type_ = nullptr;
  reduce_kernel kernel_ = nullptr;
  reduce_function function_ = nullptr;
  const void* context_ = nullptr;
  /// How many elements one of the datatype holds.
  std::size_t elements_ = 0;
  std::uint8_t element_size_ = 0;
  reduce_op op_ = reduce_op::no_op;
  bool commutative_ = true;
};

} // namespace missive
