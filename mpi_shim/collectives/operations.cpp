#include "mpi_shim/collectives/operations.hpp"

namespace missive::mpi {
namespace {

void call_user_function(const void* erased, const void* in, void* inout, std::size_t count) {
  const auto& [function, type] = *static_cast<const user_context*>(erased);
  for (std::size_t done = 0; done < count;) {
    const std::size_t step = std::min(count - done, function.count_limit);
    const std::int64_t offset = static_cast<std::int64_t>(done) * type->layout.extent();
    function.call(type->bits, displace(in, offset), displace(inout, offset), step);
    done += step;
  }
}

bool is_one_sided(reduce_op op) {
  return op == reduce_op::replace || op == reduce_op::no_op;
}

bool is_bitwise(reduce_op op) {
  return op == reduce_op::bitwise_and || op == reduce_op::bitwise_or ||
         op == reduce_op::bitwise_xor;
}

} // namespace

op_object* op_object::make_predefined(MPI_Op handle) {
  using enum reduce_op;
  const std::initializer_list<std::pair<MPI_Op, reduce_op>> all{
      {MPI_MAX, max},          {MPI_MIN, min},          {MPI_SUM, sum},
      {MPI_PROD, product},     {MPI_LAND, logical_and}, {MPI_LOR, logical_or},
      {MPI_LXOR, logical_xor}, {MPI_BAND, bitwise_and}, {MPI_BOR, bitwise_or},
      {MPI_BXOR, bitwise_xor}, {MPI_MINLOC, minloc},    {MPI_MAXLOC, maxloc},
      {MPI_REPLACE, replace},  {MPI_NO_OP, no_op}};
  for (const auto& [candidate, meaning] : all) {
    if (candidate == handle) {
      auto* const made = new op_object;
      made->built_in = meaning;
      made->commutative = !is_one_sided(meaning);
      return made;
    }
  }
  return nullptr;
}

bound_reduction to_reduction(argument<MPI_Op> handle, type_argument type) {
  type_object& elements = to_committed(type);
  const auto& op = to_object<op_object>(handle);
  if (op.predefined) [[likely]] {
    if (is_one_sided(op.built_in)) [[unlikely]]
      reject(MPI_ERR_OP, "{} is MPI_REPLACE or MPI_NO_OP, which only one-sided calls take",
             handle.name);
    if (type.value == MPI_BYTE && !is_bitwise(op.built_in)) [[unlikely]]
      reject(MPI_ERR_OP, "{} is not bitwise, as MPI_BYTE needs; use MPI_UINT8_T for numbers",
             handle.name);
    return {reduction(op.built_in, elements.layout), nullptr};
  }
  auto context = std::make_unique<user_context>(user_context{op.function, &elements});
  return {reduction(call_user_function, context.get(), op.commutative, elements.layout),
          std::move(context)};
}

MPI_Op op_create(user_function function, int commutative) {
  op_object& op = handle_table<op_object>::create();
  op.function = function;
  op.commutative = commutative != 0;
  return handle_of(op);
}

} // namespace missive::mpi
