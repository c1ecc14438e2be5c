#pragma once

// The conversions that api/functions/windows_accesses.toml names.

#include "mpi_shim/collectives/operations.hpp"
#include "mpi_shim/windows/window_object.hpp"

namespace missive::mpi {

using windows::action;
using windows::place;

[[nodiscard]] place to_place(MPI_Aint displacement, integer_argument count, type_argument type);

[[nodiscard]] inline std::optional<place> plain_place(MPI_Aint displacement, std::int64_t count,
                                                      MPI_Datatype handle) noexcept {
  const type_object* const type = handle_table<type_object>::find(handle);
  if (count < 0 || count > INT_MAX || type == nullptr || type->plain_size == 0) [[unlikely]]
    return std::nullopt;
  return place{displacement, {nullptr, static_cast<std::size_t>(count) * type->plain_size}};
}

[[nodiscard]] action to_fetching(argument<MPI_Op> op, type_argument target, type_argument operand,
                                 integer_argument count = {1, "count"});
/// The same, but it must write.
[[nodiscard]] action to_accumulation(argument<MPI_Op> op, type_argument target,
                                     type_argument operand, integer_argument count = {1, "count"});

[[nodiscard]] inline std::optional<action> plain_action(const window_object& win, MPI_Op handle,
                                                        bool fetches, MPI_Datatype target,
                                                        MPI_Datatype operand,
                                                        std::int64_t /*count*/ = 1) noexcept {
  const op_object* const op = handle_table<op_object>::find(handle);
  const type_object* const type = handle_table<type_object>::find(target);
  if (op == nullptr || !op->predefined || (!fetches && op->built_in == reduce_op::no_op) ||
      type == nullptr || target != operand) [[unlikely]]
    return std::nullopt;
  const std::optional<element>& kind = type->layout.uniform_element();
  if (!kind || kind->index) [[unlikely]]
    return std::nullopt;
  const action how{op->built_in, {kind->value}, win.kernels.find(op->built_in, {kind->value})};
  return only_if(how.kernel.function != nullptr, how);
}

[[nodiscard]] buffer to_element(address_argument address, type_argument type);
/// The same for a type that can be compared and swapped.
[[nodiscard]] buffer to_comparable(address_argument address, type_argument type);

[[nodiscard]] inline std::optional<buffer> plain_element(const void* address,
                                                         MPI_Datatype handle) noexcept {
  const type_object* const type = handle_table<type_object>::find(handle);
  return type != nullptr && type->predefined ? plain_buffer(address, 1, handle) : std::nullopt;
}

[[nodiscard]] inline bool is_comparable(const datatype& type) noexcept {
  const std::optional<element>& kind = type.uniform_element();
  return kind && !kind->index && (kind->value <= scalar::uint128 || kind->value >= scalar::boolean);
}

[[nodiscard]] inline std::optional<buffer> plain_comparable(const void* address,
                                                            MPI_Datatype handle) noexcept {
  const type_object* const type = handle_table<type_object>::find(handle);
  return type != nullptr && is_comparable(type->layout) ? plain_element(address, handle)
                                                        : std::nullopt;
}

} // namespace missive::mpi
