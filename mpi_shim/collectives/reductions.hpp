#pragma once

#include "mpi_shim/collectives/launcher.hpp"
#include "mpi_shim/collectives/operands.hpp"

namespace missive::mpi {

[[nodiscard]] collectives::reduction_arguments allreduce_arguments(const address_argument& input,
                                                                   const address_argument& output,
                                                                   std::int64_t count,
                                                                   const reduction& op);

/// The root's neighbours in an intercommunicator may pass any operation and datatype.
[[nodiscard]] bound_reduction to_rooted_reduction(argument<MPI_Op> op, type_argument type,
                                                  int root);

void reduce(const launcher& launch, const address_argument& input, const address_argument& output,
            std::int64_t count, bound_reduction& op, int root);
void allreduce(const launcher& launch, const address_argument& input,
               const address_argument& output, std::int64_t count, bound_reduction& op);
void scan(const launcher& launch, const address_argument& input, const address_argument& output,
          std::int64_t count, bound_reduction& op);
void exscan(const launcher& launch, const address_argument& input, const address_argument& output,
            std::int64_t count, bound_reduction& op);
void reduce_scatter(const launcher& launch, const address_argument& input,
                    const address_argument& output, collectives::integers counts,
                    bound_reduction& op);
void reduce_scatter_block(const launcher& launch, const address_argument& input,
                          const address_argument& output, std::int64_t count, bound_reduction& op);
void reduce_local(const address_argument& input, const address_argument& inout, std::int64_t count,
                  const bound_reduction& op);

} // namespace missive::mpi
