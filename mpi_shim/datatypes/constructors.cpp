#include "mpi_shim/datatypes/constructors.hpp"

#include "runtime/datatypes/constructors.hpp"

namespace missive::mpi {
namespace {

array_order to_order(int order) {
  if (order != MPI_ORDER_C && order != MPI_ORDER_FORTRAN)
    reject(MPI_ERR_ARG, "order is {}, but must be MPI_ORDER_C or MPI_ORDER_FORTRAN", order);
  return order == MPI_ORDER_C ? array_order::c : array_order::fortran;
}

distribution to_distribution(int value, std::size_t dimension) {
  switch (value) {
  case MPI_DISTRIBUTE_NONE:
    return distribution::none;
  case MPI_DISTRIBUTE_BLOCK:
    return distribution::block;
  case MPI_DISTRIBUTE_CYCLIC:
    return distribution::cyclic;
  default:
    reject(MPI_ERR_ARG, "array_of_distribs[{}] is {}, which is not a distribution", dimension,
           value);
  }
}

} // namespace

recipe& recipe::part(const type_object& old) {
  definition_->parts.push_back(old.definition);
  return *this;
}

MPI_Datatype recipe::build(int combiner, datatype_ref layout) {
  definition_->combiner = combiner;
  definition_->layout = std::move(layout);
  return make_handle<type_object>(std::move(definition_));
}

MPI_Datatype type_dup(recipe&& made, type_object& old) {
  auto& copy = to_object<type_object>({made.part(old).build(MPI_COMBINER_DUP, &old.layout), ""});
  if (old.committed)
    copy.commit();
  return finish_duplicate(old, copy);
}

MPI_Datatype type_contiguous(recipe&& made, std::int64_t count, const type_object& old) {
  made.counts(count).part(old);
  return made.build(MPI_COMBINER_CONTIGUOUS, make_contiguous(count, old.layout));
}

MPI_Datatype type_vector(recipe&& made, std::int64_t count, std::int64_t length,
                         std::int64_t stride, const type_object& old) {
  made.counts(count, length, stride).part(old);
  return made.build(MPI_COMBINER_VECTOR, make_vector(count, length, stride, old.layout));
}

MPI_Datatype type_create_hvector(recipe&& made, std::int64_t count, std::int64_t length,
                                 std::int64_t stride, const type_object& old) {
  made.counts(count, length).addresses(stride).part(old);
  return made.build(MPI_COMBINER_HVECTOR, make_hvector(count, length, stride, old.layout));
}

MPI_Datatype type_indexed(recipe&& made, integer_vector& lengths, integer_vector& displacements,
                          const type_object& old) {
  made.counts(std::ssize(lengths), lengths, displacements).part(old);
  return made.build(MPI_COMBINER_INDEXED,
                    make_indexed(std::move(lengths), std::move(displacements), old.layout));
}

MPI_Datatype type_create_hindexed(recipe&& made, integer_vector& lengths,
                                  integer_vector& displacements, const type_object& old) {
  made.counts(std::ssize(lengths), lengths).addresses(displacements).part(old);
  return made.build(MPI_COMBINER_HINDEXED,
                    make_hindexed(std::move(lengths), std::move(displacements), old.layout));
}

MPI_Datatype type_create_indexed_block(recipe&& made, std::int64_t length,
                                       integer_vector& displacements, const type_object& old) {
  made.counts(std::ssize(displacements), length, displacements).part(old);
  return made.build(MPI_COMBINER_INDEXED_BLOCK,
                    make_indexed_block(length, std::move(displacements), old.layout));
}

MPI_Datatype type_create_hindexed_block(recipe&& made, std::int64_t length,
                                        integer_vector& displacements, const type_object& old) {
  made.counts(std::ssize(displacements), length).addresses(displacements).part(old);
  return made.build(MPI_COMBINER_HINDEXED_BLOCK,
                    make_hindexed_block(length, std::move(displacements), old.layout));
}

MPI_Datatype type_create_struct(recipe&& made, integer_vector& lengths,
                                integer_vector& displacements,
                                const std::vector<type_object*>& types) {
  made.counts(std::ssize(lengths), lengths).addresses(displacements);
  std::vector<const datatype*> layouts;
  layouts.reserve(types.size());
  for (const type_object* type : types) {
    made.part(*type);
    layouts.push_back(&type->layout);
  }
  return made.build(MPI_COMBINER_STRUCT,
                    make_struct(std::move(lengths), std::move(displacements), layouts));
}

MPI_Datatype type_create_resized(recipe&& made, const type_object& old, std::int64_t lower_bound,
                                 std::int64_t extent) {
  made.addresses(lower_bound, extent).part(old);
  return made.build(MPI_COMBINER_RESIZED, make_resized(old.layout, lower_bound, extent));
}

MPI_Datatype type_create_subarray(recipe&& made, const integer_vector& sizes,
                                  const integer_vector& subsizes, const integer_vector& starts,
                                  int order, const type_object& old) {
  made.integers(std::ssize(sizes)).counts(sizes, subsizes, starts).integers(order).part(old);
  return made.build(MPI_COMBINER_SUBARRAY,
                    make_subarray(sizes, subsizes, starts, to_order(order), old.layout));
}

MPI_Datatype type_create_darray(recipe&& made, int processes, int rank, const integer_vector& sizes,
                                std::span<const int> distributions, std::span<const int> lengths,
                                std::span<const int> grid, int order, const type_object& old) {
  made.integers(processes, rank, std::ssize(sizes)).counts(sizes);
  made.integers(distributions, lengths, grid, order).part(old);
  std::vector<distributed_dimension> dimensions(sizes.size());
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    dimensions[index] = {
        sizes[index], to_distribution(distributions[index], index), {}, grid[index]};
    if (lengths[index] != MPI_DISTRIBUTE_DFLT_DARG)
      dimensions[index].block_length = lengths[index];
  }
  return made.build(MPI_COMBINER_DARRAY,
                    make_darray(processes, rank, dimensions, to_order(order), old.layout));
}

} // namespace missive::mpi
