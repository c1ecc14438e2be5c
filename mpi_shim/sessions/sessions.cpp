#include "mpi_shim/sessions/sessions.hpp"

#include "mpi_shim/communicators/groups.hpp"
#include "mpi_shim/environment/lifetime.hpp"
#include "mpi_shim/gpu/queries.hpp"
#include "runtime/instance.hpp"

#include <strings.h>

namespace missive::mpi {
namespace {

constexpr const char* world_set = "mpi://WORLD";
constexpr const char* self_set = "mpi://SELF";
constexpr std::array process_sets{world_set, self_set};

group_ref members_of(std::string_view name) {
  group_ref members = find_process_set(name);
  if (!members)
    reject(MPI_ERR_ARG, "pset_name is \"{}\", but the process sets are {} and {}", name, world_set,
           self_set);
  return members;
}

std::optional<int> wanted_level(hints wishes) {
  const std::optional<std::string> name = wishes.find("thread_level");
  if (!name)
    return std::nullopt;
  const std::optional<int> level = thread_level_named(*name);
  if (!level)
    reject(MPI_ERR_INFO_VALUE, "info sets thread_level to \"{}\", which is not a thread level",
           *name);
  return level;
}

/// All that are supported, and as it was written each narrower one that the program asks for.
info_entry provided_kinds(hints wishes) {
  constexpr std::string_view known_parts = "mpi:alloc_mem,mpi:win_allocate,mpi:win_allocate_shared,"
                                           "cuda:host,cuda:device,cuda:managed";
  info_entry kinds = memory_kinds();
  const std::string wanted = wishes.find(kinds.key).value_or("");
  for (const std::string_view part : split_list(wanted))
    if (list_contains(known_parts, part) && !list_contains(kinds.value, part) &&
        list_contains(kinds.value, part.substr(0, part.find(':'))))
      kinds.value.append(",").append(part);
  return kinds;
}

} // namespace

info_entry memory_kinds_in(const session_state* session) {
  return session != nullptr ? session->memory_kinds : memory_kinds();
}

group_ref find_process_set(std::string_view name) {
  // The standard spells them in both cases.
  const auto is = [wanted = std::string(name)](const char* known) {
    return ::strcasecmp(wanted.c_str(), known) == 0;
  };
  if (!is(world_set) && !is(self_set))
    return nullptr;
  return (is(world_set) ? process.runtime->world() : process.runtime->self())->members();
}

MPI_Session session_init(hints wishes, errhandler_object& handler) {
  auto state = std::make_shared<session_state>();
  state->memory_kinds = provided_kinds(wishes);
  state->thread_level = begin_session(wanted_level(wishes));
  return make_handle<session_object>(std::move(state), handler);
}

void session_finalize(const owned<session_object>& session) {
  session.target.state->send_room.abandon();
  free_handle(session);
  end_session();
}

MPI_Info session_get_info(const session_object& session) {
  return make_handle<info_object>(
      std::vector<info_entry>{{"thread_level", thread_level_name(session.state->thread_level)},
                              session.state->memory_kinds});
}

int session_get_num_psets(const session_object& /*session*/, hints /*unused*/) {
  return process_sets.size();
}

void session_get_nth_pset(const session_object& /*session*/, hints /*unused*/, int position,
                          int& capacity, char* name) {
  if (static_cast<std::size_t>(position) >= process_sets.size())
    reject(MPI_ERR_ARG, "n is {}, but the session has {} process sets", position,
           process_sets.size());
  const std::string_view found = process_sets[position];
  if (to_length({capacity, "pset_len"}, MPI_ERR_ARG) != 0)
    text_buffer{&required(argument{name, "pset_name"}), capacity}.write(found);
  capacity = static_cast<int>(found.size()) + 1;
}

MPI_Info session_get_pset_info(const session_object& /*session*/, std::string_view name) {
  return make_handle<info_object>(
      std::vector<info_entry>{{"mpi_size", std::to_string(members_of(name)->size())}});
}

MPI_Group group_from_session_pset(const session_object& session, std::string_view name) {
  return make_group(members_of(name), session.state);
}

} // namespace missive::mpi
