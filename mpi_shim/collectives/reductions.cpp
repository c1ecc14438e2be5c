#include "mpi_shim/collectives/reductions.hpp"

#include "runtime/device/local.hpp"

namespace missive::mpi {
namespace {

/// How many elements a rank puts in and gets out.
struct amounts {
  std::int64_t input;
  std::int64_t output;
};

inline collectives::reduction_arguments checked(address_argument input,
                                                const address_argument& output, amounts used,
                                                std::int64_t count, const reduction& op) {
  if (input.value == MPI_IN_PLACE)
    input = output;
  else if (input.value == output.value && input.value != MPI_BOTTOM && used.output != 0)
      [[unlikely]]
    reject_aliased_buffers();
  check_address(input, used.input, op.type());
  check_address(output, used.output, op.type());
  return {input.value, const_cast<void*>(output.value), static_cast<std::size_t>(count), op};
}

inline void check_not_in_place(const launcher& launch, const address_argument& input) {
  if (input.value == MPI_IN_PLACE && launch.comm().is_inter()) [[unlikely]]
    reject(MPI_ERR_BUFFER, "{} is MPI_IN_PLACE, which an intercommunicator doesn't allow",
           input.name);
}

} // namespace

bound_reduction to_rooted_reduction(argument<MPI_Op> op, type_argument type, int root) {
  if (root == collectives::root_beside) [[unlikely]] {
    op.value = MPI_BOR;
    type.value = MPI_BYTE;
  }
  return to_reduction(op, type);
}

collectives::reduction_arguments allreduce_arguments(const address_argument& input,
                                                     const address_argument& output,
                                                     std::int64_t count, const reduction& op) {
  return checked(input, output, {count, count}, count, op);
}

void reduce(const launcher& launch, const address_argument& input, const address_argument& output,
            std::int64_t count, bound_reduction& op, int root) {
  const bool is_root = launch.comm().is_root(root);
  const bool gives = launch.comm().has_peer(root);
  if (gives && !is_root)
    check_address(input, count, op.op.type());
  const address_argument used_input{gives ? input.value : nullptr, input.name};
  const address_argument used_output{is_root ? output.value : nullptr, output.name};
  const amounts used{gives ? count : 0, is_root ? count : 0};
  launch(collectives::reduce{checked(used_input, used_output, used, count, op.op), root},
         &op.context);
}

void allreduce(const launcher& launch, const address_argument& input,
               const address_argument& output, std::int64_t count, bound_reduction& op) {
  check_not_in_place(launch, input);
  launch(collectives::allreduce{checked(input, output, {count, count}, count, op.op)}, &op.context);
}

void scan(const launcher& launch, const address_argument& input, const address_argument& output,
          std::int64_t count, bound_reduction& op) {
  launch(collectives::scan{checked(input, output, {count, count}, count, op.op)}, &op.context);
}

void exscan(const launcher& launch, const address_argument& input, const address_argument& output,
            std::int64_t count, bound_reduction& op) {
  // Rank 0 needs no output, but one that it gives must not be its input either.
  const bool has_output = launch.rank() != 0 || is_ordinary(output.value);
  launch(collectives::exscan{checked(input, output, {count, has_output ? count : 0}, count, op.op)},
         &op.context);
}

void reduce_scatter(const launcher& launch, const address_argument& input,
                    const address_argument& output, collectives::integers counts,
                    bound_reduction& op) {
  check_not_in_place(launch, input);
  std::int64_t total = 0;
  for (int rank = 0; rank < launch.comm().team->size(); ++rank)
    if (__builtin_add_overflow(total, counts[rank], &total))
      reject(MPI_ERR_COUNT, "the sum of recvcounts doesn't fit in 64 bits");
  launch(
      collectives::reduce_scatter{checked(input, output, {total, counts[launch.rank()]}, 0, op.op),
                                  counts},
      &op.context);
}

void reduce_scatter_block(const launcher& launch, const address_argument& input,
                          const address_argument& output, std::int64_t count, bound_reduction& op) {
  check_not_in_place(launch, input);
  launch(collectives::reduce_scatter{checked(input, output, {count, count}, count, op.op)},
         &op.context);
}

void reduce_local(const address_argument& input, const address_argument& inout, std::int64_t count,
                  const bound_reduction& op) {
  check_address(input, count, op.op.type());
  check_address(inout, count, op.op.type());
  if (count == 0)
    return;
  if (input.value == inout.value)
    reject(MPI_ERR_BUFFER, "{} and {} are the same memory", input.name, inout.name);
  device::reduce_and_wait(*process.actor, {op.op, const_cast<void*>(inout.value), input.value,
                                           inout.value, static_cast<std::size_t>(count)});
}

} // namespace missive::mpi
