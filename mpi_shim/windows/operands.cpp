#include "mpi_shim/windows/operands.hpp"

namespace missive::mpi {
namespace {

/// Null for `MPI_DATATYPE_NULL`, which the buffer's conversion allows only without data.
const datatype* layout_of(type_argument type) {
  return type.value != MPI_DATATYPE_NULL ? &to_committed(type).layout : nullptr;
}

} // namespace

place to_place(MPI_Aint displacement, integer_argument count, type_argument type) {
  const std::int64_t elements = to_length(count);
  if (elements == 0 && type.value == MPI_DATATYPE_NULL)
    return {displacement, {}};
  return {displacement,
          make_buffer(nullptr, static_cast<std::size_t>(elements), to_committed(type).layout)};
}

action to_fetching(argument<MPI_Op> op, type_argument target, type_argument operand,
                   integer_argument count) {
  const auto& given = to_object<op_object>(op);
  if (!given.predefined)
    reject(MPI_ERR_OP,
           "{} was created by the program, but one-sided calls take only predefined ones", op.name);
  action how{given.built_in};
  const datatype* const type = layout_of(target);
  if (type == nullptr || type->size() == 0)
    return {reduce_op::no_op};
  how.kind = type->uniform_element().value_or(how.kind);
  if (how.op >= reduce_op::replace)
    return how;
  // This throws if the operation isn't defined for the type.
  static_cast<void>(reduction(how.op, *type));
  const datatype* const other = count.value != 0 ? layout_of(operand) : nullptr;
  if (other != nullptr && other->size() != 0 && other->uniform_element() != how.kind)
    reject(MPI_ERR_TYPE, "{} and {} are not built from the same predefined datatype", operand.name,
           target.name);
  how.kernel = best_kernels().find(how.op, how.kind);
  return how;
}

action to_accumulation(argument<MPI_Op> op, type_argument target, type_argument operand,
                       integer_argument count) {
  if (op.value == MPI_NO_OP)
    reject(MPI_ERR_OP, "{} is MPI_NO_OP, which only calls with a result take", op.name);
  return to_fetching(op, target, operand, count);
}

buffer to_element(address_argument address, type_argument type) {
  const type_object& given = to_committed(type);
  if (!given.predefined && given.definition->permanent_handle != type.value)
    reject(MPI_ERR_TYPE, "{} is a derived datatype, but must be a predefined one", type.name);
  return to_buffer(address, {1, "count"}, type);
}

buffer to_comparable(address_argument address, type_argument type) {
  const buffer value = to_element(address, type);
  if (!is_comparable(to_committed(type).layout))
    reject(MPI_ERR_TYPE, "{} must be an integer, a logical or MPI_BYTE to be compared", type.name);
  return value;
}

} // namespace missive::mpi
