#pragma once

#include "mpi_shim/datatypes/type_object.hpp"

namespace missive::mpi {

/// Records a constructor's arguments, in their order, as `MPI_Type_get_contents` reports them.
class recipe {
public:
  /// `large` says that the call is a `_c` form.
  explicit recipe(bool large) : large_(large), definition_(make_ref<type_definition>()) {}

  /// Arguments that are `int` in both forms.
  template <class... Values>
  recipe& integers(const Values&... values) {
    return (append(definition_->integers, values), ..., *this);
  }

  /// Arguments that are `int` or `MPI_Count`.
  template <class... Values>
  recipe& counts(const Values&... values) {
    return (append(large_ ? definition_->large_counts : definition_->integers, values), ..., *this);
  }

  /// Arguments that are `MPI_Aint` or `MPI_Count`.
  template <class... Values>
  recipe& addresses(const Values&... values) {
    return (append(large_ ? definition_->large_counts : definition_->addresses, values), ...,
            *this);
  }

  recipe& part(const type_object& old);
  [[nodiscard]] MPI_Datatype build(int combiner, datatype_ref layout);

private:
  static void append(integer_vector& list, std::int64_t value);
  static void append(integer_vector& list, const integer_vector& values);
  static void append(integer_vector& list, std::span<const int> values);

  bool large_;
  ref<type_definition> definition_;
};

MPI_Datatype type_dup(recipe&& made, type_object& old);
MPI_Datatype type_contiguous(recipe&& made, std::int64_t count, const type_object& old);
MPI_Datatype type_vector(recipe&& made, std::int64_t count, std::int64_t length,
                         std::int64_t stride, const type_object& old);
MPI_Datatype type_create_hvector(recipe&& made, std::int64_t count, std::int64_t length,
                                 std::int64_t stride, const type_object& old);
MPI_Datatype type_indexed(recipe&& made, const integer_vector& lengths,
                          const integer_vector& displacements, const type_object& old);
MPI_Datatype type_create_hindexed(recipe&& made, const integer_vector& lengths,
                                  const integer_vector& displacements, const type_object& old);
MPI_Datatype type_create_indexed_block(recipe&& made, std::int64_t length,
                                       const integer_vector& displacements, const type_object& old);
MPI_Datatype type_create_hindexed_block(recipe&& made, std::int64_t length,
                                        const integer_vector& displacements,
                                        const type_object& old);
MPI_Datatype type_create_struct(recipe&& made, const integer_vector& lengths,
                                const integer_vector& displacements,
                                const std::vector<type_object*>& types);
MPI_Datatype type_create_resized(recipe&& made, const type_object& old, std::int64_t lower_bound,
                                 std::int64_t extent);
MPI_Datatype type_create_subarray(recipe&& made, const integer_vector& sizes,
                                  const integer_vector& subsizes, const integer_vector& starts,
                                  int order, const type_object& old);
MPI_Datatype type_create_darray(recipe&& made, int processes, int rank, const integer_vector& sizes,
                                std::span<const int> distributions, std::span<const int> lengths,
                                std::span<const int> grid, int order, const type_object& old);

} // namespace missive::mpi
