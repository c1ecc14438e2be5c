#pragma once

#include "mpi_shim/datatypes/type_object.hpp"

namespace missive::mpi {

/// Records a constructor's arguments, in their order, as `MPI_Type_get_contents` reports them.
class recipe {
public:
  /// `large` says that the call is a `_c` form.
  explicit recipe(bool large) : large_(large), definition_(make_ref<type_definition>()) {}

  /// Arguments that are `int` in both forms.
  recipe& integers(const auto&... values) { return append(definition_->integers, values...); }

  /// Arguments that are `int` or `MPI_Count`.
  recipe& counts(const auto&... values) {
    return large_ ? append(definition_->large_counts, values...) : integers(values...);
  }

  /// Arguments that are `MPI_Aint` or `MPI_Count`.
  recipe& addresses(const auto&... values) {
    return append(large_ ? definition_->large_counts : definition_->addresses, values...);
  }

  recipe& part(const type_object& old);
  [[nodiscard]] MPI_Datatype build(int combiner, datatype_ref layout);

private:
  template <class Value>
  static auto as_list(const Value& value) noexcept {
    if constexpr (std::integral<Value>)
      return std::span(&value, 1);
    else
      return std::span(value);
  }

  recipe& append(auto& list, const auto&... values) {
    list.reserve(list.size() + (as_list(values).size() + ...));
    (list.insert(list.end(), as_list(values).begin(), as_list(values).end()), ...);
    return *this;
  }

  bool large_;
  ref<type_definition> definition_;
};

// Lists of lengths and displacements are moved into the new type.

MPI_Datatype type_dup(recipe&& made, type_object& old);
MPI_Datatype type_contiguous(recipe&& made, std::int64_t count, const type_object& old);
MPI_Datatype type_vector(recipe&& made, std::int64_t count, std::int64_t length,
                         std::int64_t stride, const type_object& old);
MPI_Datatype type_create_hvector(recipe&& made, std::int64_t count, std::int64_t length,
                                 std::int64_t stride, const type_object& old);
MPI_Datatype type_indexed(recipe&& made, integer_vector& lengths, integer_vector& displacements,
                          const type_object& old);
MPI_Datatype type_create_hindexed(recipe&& made, integer_vector& lengths,
                                  integer_vector& displacements, const type_object& old);
MPI_Datatype type_create_indexed_block(recipe&& made, std::int64_t length,
                                       integer_vector& displacements, const type_object& old);
MPI_Datatype type_create_hindexed_block(recipe&& made, std::int64_t length,
                                        integer_vector& displacements, const type_object& old);
MPI_Datatype type_create_struct(recipe&& made, integer_vector& lengths,
                                integer_vector& displacements,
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
