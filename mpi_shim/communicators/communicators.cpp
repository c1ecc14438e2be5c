#include "mpi_shim/communicators/communicators.hpp"

#include "mpi_shim/collectives/launcher.hpp"
#include "mpi_shim/communicators/groups.hpp"
#include "mpi_shim/errors/codes.hpp"
#include "mpi_shim/sessions/sessions.hpp"
#include "runtime/communicators/creation.hpp"
#include "runtime/dynamic/spawning.hpp"
#include "runtime/instance.hpp"

#include <climits>

namespace missive::mpi {
namespace {

/// In the order of their bits in `comm_object::assertions`.
constexpr std::array assertion_keys{"mpi_assert_no_any_tag", "mpi_assert_no_any_source",
                                    "mpi_assert_exact_length", "mpi_assert_allow_overtaking"};
constexpr unsigned no_any_tag = 1;

/// Members may pass different hints or none, so all of them take part in the agreement.
collectives::operation_ptr apply_hints(collectives::form how, MPI_Comm made, hints wishes) {
  auto& fresh = to_object<comm_object>({made, "newcomm"});
  comm_set_info(fresh, wishes);
  return agree_on_sharding(how, *fresh.team, (fresh.assertions & no_any_tag) != 0);
}

const group_ref& subgroup(const comm_object& parent, const group_object& part) {
  const group& whole = *parent.team->members();
  if (part.members != &whole)
    for (int rank = 0; rank < part.members->size(); ++rank)
      if (!whole.rank_of(part.members->peer(rank)))
        reject(MPI_ERR_GROUP, "rank {} of group is not a member of comm", rank);
  return part.members;
}

int* predefined_attribute(int keyval) {
  static int largest_tag = INT_MAX;
  static int host = MPI_PROC_NULL;
  static int ranks_with_io = MPI_ANY_SOURCE;
  static int clocks_agree = 0;
  switch (keyval) {
  case MPI_TAG_UB:
    return &largest_tag;
  case MPI_HOST:
    return &host;
  case MPI_IO:
    return &ranks_with_io;
  case MPI_WTIME_IS_GLOBAL:
    return &clocks_agree;
  case MPI_UNIVERSE_SIZE: {
    static int universe = universe_size();
    return &universe;
  }
  case MPI_APPNUM:
    return &process.runtime->launcher().info().app_number;
#ifdef MPI_FT
  case MPI_FT: {
    static int survives = process.runtime->launcher().info().outlives_ranks ? 1 : 0;
    return &survives;
  }
#endif
  case MPI_LASTUSEDCODE:
    return &last_used_code();
  default:
    return nullptr;
  }
}

} // namespace

void open_predefined_communicators(instance& runtime) {
  auto& fatal = to_object<errhandler_object>({MPI_ERRORS_ARE_FATAL, "errhandler"});
  const auto open = [&](MPI_Comm handle, const char* name, const ref<communicator>& team) {
    comm_set_name(handle_table<comm_object>::publish(handle, *new comm_object(team, &fatal)), name);
  };
  open(MPI_COMM_WORLD, "MPI_COMM_WORLD", runtime.world());
  open(MPI_COMM_SELF, "MPI_COMM_SELF", runtime.self());
}

MPI_Group comm_group(const comm_object& comm) {
  return make_group(comm.team->members(), comm.session);
}

int comm_compare(const comm_object& first, const comm_object& second) {
  if (&first == &second)
    return MPI_IDENT;
  if (first.is_inter() != second.is_inter())
    return MPI_UNEQUAL;
  const similarity found = std::max(compare(*first.team->members(), *second.team->members()),
                                    compare(*first.team->addressed(), *second.team->addressed()));
  return found == similarity::identical ? MPI_CONGRUENT : to_comparison(found);
}

bool comm_get_attr(comm_object& comm, argument<int> keyval, void*& value) {
  int* const predefined = predefined_attribute(keyval.value);
  if (predefined == nullptr)
    return get_attribute(comm, keyval, value);
  value = predefined;
  return true;
}

void comm_set_name(comm_object& comm, std::string_view name) {
  set_name(comm, name);
  const std::lock_guard guard(comm.lock);
  comm.team->set_name(comm.name);
}

void comm_set_info(comm_object& comm, hints wishes) {
  const std::lock_guard guard(comm.lock);
  for (unsigned bit = 0; bit < assertion_keys.size(); ++bit) {
    const std::optional<std::string> value = wishes.find(assertion_keys[bit]);
    if (value == "true")
      comm.assertions |= 1U << bit;
    else if (value == "false")
      comm.assertions &= ~(1U << bit);
  }
  // Tags that are spread over the shards stay so.
  if (comm.team->identity().sharded_by_tag)
    comm.assertions |= no_any_tag;
}

MPI_Info comm_get_info(comm_object& comm) {
  std::vector<info_entry> entries{memory_kinds_in(comm.session.get())};
  const std::lock_guard guard(comm.lock);
  for (unsigned bit = 0; bit < assertion_keys.size(); ++bit)
    entries.push_back({assertion_keys[bit], (comm.assertions >> bit & 1) != 0 ? "true" : "false"});
  return make_handle<info_object>(std::move(entries));
}

MPI_Comm comm_dup(comm_object& parent) {
  comm_object& made = make_child(parent, duplicate(*parent.team));
  made.streams = parent.streams;
  return finish_duplicate(parent, made);
}

MPI_Comm comm_dup_with_info(comm_object& parent, hints wishes) {
  const MPI_Comm made = comm_dup(parent);
  apply_hints(collectives::form::blocking, made, wishes);
  return made;
}

MPI_Request comm_idup(comm_object& parent, MPI_Comm& made) {
  made = comm_dup(parent);
  return abi::completed_request;
}

MPI_Request comm_idup_with_info(comm_object& parent, hints wishes, MPI_Comm& made) {
  constexpr auto how = collectives::form::nonblocking;
  made = comm_dup(parent);
  return make_collective_request(parent, how, apply_hints(how, made, wishes));
}

MPI_Comm comm_create(comm_object& parent, const group_object& members) {
  return make_child_or_null(parent, create(*parent.team, subgroup(parent, members)));
}

MPI_Comm comm_create_group(comm_object& parent, const group_object& members, int tag) {
  if (group_rank(members) == MPI_UNDEFINED)
    return MPI_COMM_NULL;
  return make_child_or_null(parent, create_group(*parent.team, subgroup(parent, members), tag));
}

MPI_Comm comm_split(comm_object& parent, int colour, int key) {
  std::optional<int> joined;
  if (colour != MPI_UNDEFINED)
    joined = static_cast<int>(to_length({colour, "color"}, MPI_ERR_ARG));
  return make_child_or_null(parent, split(*parent.team, joined, key));
}

MPI_Comm finish_with_hints(comm_object& fresh, hints wishes) {
  apply_hints(collectives::form::blocking, handle_of(fresh), wishes);
  return handle_of(fresh);
}

MPI_Comm finish_from_group(ref<communicator> team, const group_object& origin, hints wishes,
                           errhandler_object& handler) {
  comm_object& made = handle_table<comm_object>::create(std::move(team), &handler);
  made.session = origin.session;
  return finish_with_hints(made, wishes);
}

ref<communicator> form_team(const group_object& members, std::string_view label) {
  if (label.size() > MPI_MAX_STRINGTAG_LEN)
    reject(MPI_ERR_ARG, "stringtag has {} characters, but MPI_MAX_STRINGTAG_LEN is {}",
           label.size(), MPI_MAX_STRINGTAG_LEN);
  if (group_rank(members) == MPI_UNDEFINED)
    reject(MPI_ERR_GROUP, "this process is not a member of the group");
  return create_from_group(*process.actor, members.members, label);
}

MPI_Comm comm_create_from_group(const group_object& members, std::string_view label, hints wishes,
                                errhandler_object& handler) {
  if (group_size(members) == 0)
    return MPI_COMM_NULL;
  return finish_from_group(form_team(members, label), members, wishes, handler);
}

void comm_free(const owned<comm_object>& comm) {
  free_annotated(comm);
}

} // namespace missive::mpi
