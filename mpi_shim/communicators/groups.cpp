#include "mpi_shim/communicators/groups.hpp"

#include "runtime/rank_actor.hpp"

namespace missive::mpi {

group_object* group_object::make_predefined(MPI_Group handle) {
  return handle == MPI_GROUP_EMPTY ? new group_object(make_ref<group>(0, 0)) : nullptr;
}

MPI_Group make_group(group_ref members, std::shared_ptr<session_state> session) {
  return members->size() == 0 ? MPI_GROUP_EMPTY
                              : make_handle<group_object>(std::move(members), std::move(session));
}

int to_comparison(similarity found) {
  if (found == similarity::identical)
    return MPI_IDENT;
  return found == similarity::similar ? MPI_SIMILAR : MPI_UNEQUAL;
}

int group_rank(const group_object& of) {
  return of.members->rank_of(process.actor->options().self).value_or(MPI_UNDEFINED);
}

void group_translate_ranks(const group_object& from, std::span<const int> ranks,
                           const group_object& to, std::span<int> translated) {
  for (std::size_t index = 0; index < ranks.size(); ++index)
    translated[index] =
        ranks[index] == MPI_PROC_NULL
            ? MPI_PROC_NULL
            : translate(*from.members, ranks[index], *to.members).value_or(MPI_UNDEFINED);
}

MPI_Group combine_groups(decltype(group_union) combine, const group_object& first,
                         const group_object& second) {
  return make_group(combine(*first.members, *second.members),
                    first.session ? first.session : second.session);
}

MPI_Group select_ranks(decltype(include) select, const group_object& whole,
                       std::span<const int> ranks) {
  return make_group(select(*whole.members, ranks), whole.session);
}

MPI_Group select_ranges(decltype(include_ranges) select, const group_object& whole,
                        std::span<int[3]> ranges) {
  std::vector<rank_range> converted;
  converted.reserve(ranges.size());
  for (const auto& [first, last, stride] : ranges)
    converted.push_back({first, last, stride});
  return make_group(select(*whole.members, converted), whole.session);
}

} // namespace missive::mpi
