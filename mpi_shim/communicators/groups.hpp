#pragma once

#include "mpi_shim/core/handle_table.hpp"
#include "runtime/communicators/group_operations.hpp"

#include <memory>

namespace missive::mpi {

struct session_state;

struct group_object : object {
  using handle_type = MPI_Group;
  static constexpr handle_kind kind = handle_kind::group;
  static constexpr handle_description description{"a group", "MPI_GROUP_NULL", MPI_ERR_GROUP};
  static MPI_Group null() noexcept { return MPI_GROUP_NULL; }
  static group_object* make_predefined(MPI_Group handle);

  explicit group_object(group_ref given, std::shared_ptr<session_state> origin = {}) noexcept
      : members(std::move(given)), session(std::move(origin)) {}

  const group_ref members;
  /// Null unless it derives from a process set.
  const std::shared_ptr<session_state> session;
};

/// A new handle, or `MPI_GROUP_EMPTY`.
[[nodiscard]] MPI_Group make_group(group_ref members, std::shared_ptr<session_state> session = {});
/// `MPI_IDENT`, `MPI_SIMILAR` or `MPI_UNEQUAL`.
[[nodiscard]] int to_comparison(similarity found);

[[nodiscard]] inline int group_size(const group_object& of) {
  return of.members->size();
}
[[nodiscard]] int group_rank(const group_object& of);
[[nodiscard]] inline int group_compare(const group_object& first, const group_object& second) {
  return to_comparison(compare(*first.members, *second.members));
}
void group_translate_ranks(const group_object& from, std::span<const int> ranks,
                           const group_object& to, std::span<int> translated);

[[nodiscard]] MPI_Group combine_groups(decltype(group_union) combine, const group_object& first,
                                       const group_object& second);
[[nodiscard]] MPI_Group select_ranks(decltype(include) select, const group_object& whole,
                                     std::span<const int> ranks);
[[nodiscard]] MPI_Group select_ranges(decltype(include_ranges) select, const group_object& whole,
                                      std::span<int[3]> ranges);

} // namespace missive::mpi
