#include "runtime/datatypes/reduction.hpp"

#include "base/error.hpp"
#include "runtime/datatypes/buffer.hpp"
#include "runtime/datatypes/reduce_kernels.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace missive {
namespace {

constexpr std::size_t scratch_bytes = 4096;
constexpr std::size_t line_bytes = 64;

/// An empty type has no element, and copying needs none. Any kernel for bytes will do for them.
sized_kernel find_kernel(reduce_op op, const datatype& type) {
  if (const std::optional<element>& operand = type.uniform_element()) [[likely]]
    return best_kernels().find(op, *operand);
  if (op >= reduce_op::replace || type.size() == 0)
    return best_kernels().find(std::max(op, reduce_op::replace), {scalar::byte});
  return {};
}

[[noreturn, gnu::cold]] void fail_undefined(reduce_op op, const std::optional<element>& operand) {
  constexpr std::array<const char*, reduce_op_count> names{
      "max",        "min",         "sum",         "product",    "logical and",
      "logical or", "logical xor", "bitwise and", "bitwise or", "bitwise xor",
      "minloc",     "maxloc",      "replace",     "no-op"};
  std::string what = "a datatype of mixed elements";
  if (operand && operand->index)
    what = format("pairs of {} and {}", name_of(operand->value), name_of(*operand->index));
  else if (operand)
    what = name_of(operand->value);
  fail(errc::invalid_operation, "the operation {} isn't defined for {}",
       names[static_cast<std::size_t>(op)], what);
}

void reduce_packed(const sized_kernel& kernel, const buffer& out, const buffer& left,
                   const buffer& right) {
  if (out.layout == nullptr) {
    kernel.function(out.base, left.base, right.base, out.bytes / kernel.size);
    return;
  }
  alignas(line_bytes) std::array<std::byte, scratch_bytes> packed_left;
  alignas(line_bytes) std::array<std::byte, scratch_bytes> packed_right;
  const std::size_t chunk = scratch_bytes - scratch_bytes % kernel.size;
  for (std::size_t offset = 0; offset < out.bytes; offset += chunk) {
    const std::size_t bytes = std::min(chunk, out.bytes - offset);
    out.layout->pack(left.base, offset, packed_left.data(), bytes);
    out.layout->pack(right.base, offset, packed_right.data(), bytes);
    kernel.function(packed_left.data(), packed_left.data(), packed_right.data(),
                    bytes / kernel.size);
    out.layout->unpack(out.base, offset, packed_left.data(), bytes);
  }
}

/// left = left op right. A user function overwrites its right operand, so it gets a copy of that.
/// Swapping instead could change the bits even of a commutative function, as in a tie.
void reduce_into_left(reduce_function function, const void* context, const datatype& type,
                      void* left, const void* right, std::size_t count) {
  const auto spacing = static_cast<std::size_t>(std::max<std::int64_t>(std::abs(type.extent()), 1));
  const std::size_t chunk = std::clamp<std::size_t>(scratch_bytes / spacing, 1, count);
  const datatype::footprint room = type.footprint_of(chunk);
  std::array<std::byte, scratch_bytes + line_bytes> nearby;
  std::unique_ptr<std::byte[]> allocated; // NOLINT(modernize-avoid-c-arrays)
  if (room.bytes > scratch_bytes)
    allocated.reset(new std::byte[room.bytes + line_bytes]);
  std::byte* scratch = displace(allocated ? allocated.get() : nearby.data(), -room.first);
  // The function may count on its members being aligned as they are in the user's array.
  const std::uintptr_t shift =
      reinterpret_cast<std::uintptr_t>(left) - reinterpret_cast<std::uintptr_t>(scratch);
  scratch = displace(scratch, static_cast<std::int64_t>(shift % line_bytes));

  for (std::size_t done = 0; done < count; done += chunk) {
    const std::size_t length = std::min(chunk, count - done);
    const std::int64_t place = static_cast<std::int64_t>(done) * type.extent();
    const buffer result = make_buffer(scratch, length, type);
    copy(result, make_buffer(displace(right, place), length, type));
    function(context, displace(left, place), scratch, length);
    copy(make_buffer(displace(left, place), length, type), result);
  }
}

} // namespace

const kernel_table& best_kernels() {
  static const kernel_table table(best_instruction_set());
  return table;
}

reduction::reduction(reduce_op op, const datatype& type)
    : type_(&type), op_(op), commutative_(op < reduce_op::replace) {
  const sized_kernel found = find_kernel(op, type);
  if (found.function == nullptr) [[unlikely]]
    fail_undefined(op, type.uniform_element());
  element_size_ = static_cast<std::uint8_t>(found.size);
  if (type.is_dense() && (found.size & (found.size - 1)) == 0) [[likely]] {
    kernel_ = found.function;
    elements_ = type.size() >> std::countr_zero(found.size);
  }
}

void reduction::apply_general(void* out, const void* left, const void* right,
                              std::size_t count) const {
  const datatype& type = *type_;
  const auto array_at = [&](const void* base) { return make_buffer(base, count, type); };
  if (count == 0)
    return;
  if (is_user_defined() && out == left) {
    reduce_into_left(function_, context_, type, out, right, count);
  } else if (is_user_defined()) {
    copy(array_at(out), array_at(right));
    function_(context_, left, out, count);
  } else if (op_ >= reduce_op::replace) {
    copy(array_at(out), array_at(op_ == reduce_op::replace ? right : left));
  } else if (const auto& operand = type.uniform_element(); operand && type.facts().primitive) {
    kernel_table::find_for_pairs(op_, *operand, true).function(out, left, right, count);
  } else {
    reduce_packed(find_kernel(op_, type), array_at(out), array_at(left), array_at(right));
  }
}

} // namespace missive
