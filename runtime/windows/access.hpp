#pragma once

#include "base/copy.hpp"
#include "runtime/datatypes/buffer.hpp"
#include "runtime/datatypes/reduce_kernels.hpp"

#include <array>

// Every one-sided call is one access: it reads a result out of its target, and then combines an
// operand into it. A put has no result and replaces; a get has no operand.

namespace missive::windows {

/// Memory in another rank's window.
struct place {
  /// In the target's units, or an address in a dynamic window.
  std::int64_t displacement;
  /// As if it were at address zero.
  buffer shape;
};

/// How an operand is combined into the target.
struct action {
  [[nodiscard]] bool writes() const noexcept { return op != reduce_op::no_op; }
  /// The packed size of what must be accessed in one step.
  [[nodiscard]] std::size_t element_bytes() const noexcept {
    return size_of(kind.value) + (kind.index ? size_of(*kind.index) : 0);
  }

  reduce_op op;
  element kind = {scalar::byte};
  /// Unused for `replace` and `no_op`.
  sized_kernel kernel = {};
};

enum class access_kind : std::uint8_t {
  /// A put or a get.
  plain,
  /// Atomic element by element, and in order with the origin's other atomic accesses.
  atomic,
  /// Atomic too. The operand is a new value, followed by the one that the target must have.
  swap,
};

/// Neither the operand, unless it is a swap's, nor the result is longer than the target.
struct access {
  access_kind kind;
  action how;
  int rank;
  place target;
  buffer operand;
  buffer result;
};

/// The largest value that can be swapped.
inline constexpr std::size_t largest_word = 16;

/// `combine` for one run of up to `largest_word` bytes. `result` may be null, or the operand.
inline void combine_word(const action& how, std::byte* target, const std::byte* operand,
                         std::byte* result, std::size_t bytes) noexcept {
  std::array<std::byte, largest_word> old;
  if (bytes > largest_word)
    __builtin_unreachable();
  copy_bytes(old.data(), target, bytes);
  if (how.op < reduce_op::replace)
    how.kernel.function(target, target, operand,
                        bytes == how.kernel.size ? 1 : bytes / how.kernel.size);
  else if (how.writes())
    copy_bytes(target, operand, bytes);
  if (result != nullptr)
    copy_bytes(result, old.data(), bytes);
}

/// The same for a swap.
inline void swap_word(std::byte* target, const std::byte* value, const std::byte* expected,
                      std::byte* result, std::size_t bytes) noexcept {
  const bool matches = bytes == 8   ? std::memcmp(target, expected, 8) == 0
                       : bytes == 4 ? std::memcmp(target, expected, 4) == 0
                                    : std::memcmp(target, expected, bytes) == 0;
  combine_word({matches ? reduce_op::replace : reduce_op::no_op}, target, value, result, bytes);
}

/// Carries out an access on the host's memory. The caller makes it atomic.
void combine(access_kind kind, const action& how, const buffer& target, const buffer& operand,
             const buffer& result) noexcept;

/// The addresses that a buffer touches, relative to its base.
[[nodiscard]] datatype::footprint footprint_of(const buffer& data);

} // namespace missive::windows
