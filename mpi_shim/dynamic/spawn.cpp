#include "mpi_shim/dynamic/spawn.hpp"

#include "mpi_shim/communicators/communicators.hpp"
#include "mpi_shim/dynamic/connections.hpp"
#include "runtime/dynamic/introductions.hpp"
#include "runtime/dynamic/spawn_keys.hpp"
#include "runtime/dynamic/spawning.hpp"
#include "runtime/instance.hpp"
#include "runtime/startup/record.hpp"

namespace missive::mpi {
namespace {

/// The handle may come to name another communicator once the program has freed this one.
struct parent_link {
  MPI_Comm handle = MPI_COMM_NULL;
  context_id context = 0;
};

struct wanted_program {
  std::string_view command;
  char** arguments;
  int most_processes;
  hints wishes;
};

spawned_program settle(const wanted_program& wanted) {
  std::vector<std::string> words{std::string(wanted.command)};
  if (wanted.arguments != MPI_ARGV_NULL)
    for (char** word = wanted.arguments; *word != nullptr; ++word)
      words.emplace_back(*word);
  return plan_program(std::move(words), wanted.most_processes,
                      [&](std::string_view key) { return wanted.wishes.find(key); });
}

/// `wanted` is empty except at the root.
void spawn_programs(std::span<const wanted_program> wanted, int root, comm_object& comm,
                    MPI_Comm& made, int* codes) {
  std::vector<spawned_program> programs;
  std::vector<int> asked;
  std::vector<int> granted;
  const auto plan = [&] {
    if (wanted.empty())
      fail(errc::invalid_argument, "count is 0, but there must be a program to start");
    std::vector<int> most;
    std::vector<int> counts;
    for (const wanted_program& each : wanted) {
      most.push_back(each.most_processes);
      counts.push_back(programs.emplace_back(settle(each)).ranks);
    }
    return encode(most, counts);
  };
  decode(share_result(*comm.team, root, plan), asked, granted);

  const auto report = [&](int outcome) {
    if (codes != MPI_ERRCODES_IGNORE)
      for (std::size_t index = 0; index < asked.size(); ++index)
        for (int number = 0; number < asked[index]; ++number)
          *codes++ = number < granted[index] ? outcome : MPI_ERR_SPAWN;
  };
  try {
    made = make_child_or_null(comm, spawn(*comm.team, root, std::move(programs)));
  } catch (const error& failure) {
    report(MPI_ERR_SPAWN);
    reject(MPI_ERR_SPAWN, "{}", failure.what());
  }
  report(MPI_SUCCESS);
}

} // namespace

void comm_spawn(std::string_view command, char** arguments, int most_processes, hints wishes,
                int root, comm_object& comm, MPI_Comm& made, int* codes) {
  const wanted_program wanted{command, arguments, most_processes, wishes};
  spawn_programs({&wanted, comm.is_root(root) ? 1U : 0U}, root, comm, made, codes);
}

void comm_spawn_multiple(std::span<char*> commands, char*** arguments,
                         std::span<const int> most_processes, std::span<const MPI_Info> wishes,
                         int root, comm_object& comm, MPI_Comm& made, int* codes) {
  std::vector<wanted_program> wanted;
  for (std::size_t index = 0; index < commands.size(); ++index)
    wanted.push_back({to_text({commands[index], "an element of array_of_commands"}),
                      arguments != MPI_ARGVS_NULL ? arguments[index] : MPI_ARGV_NULL,
                      most_processes[index], to_hints({wishes[index], "array_of_info"})});
  spawn_programs(wanted, root, comm, made, codes);
}

void open_parent_communicator() {
  if (ref<communicator> team = meet_parents(*process.runtime->world())) {
    comm_object& parent = make_orphan(std::move(team));
    comm_set_name(parent, "MPI_COMM_PARENT");
    process_wide<parent_link>() = {handle_of(parent), parent.team->identity().context};
  }
}

MPI_Comm comm_get_parent() {
  const parent_link& link = process_wide<parent_link>();
  const comm_object* const found = handle_table<comm_object>::find(link.handle);
  const bool is_held = found != nullptr && found->team->identity().context == link.context &&
                       found->program_handles.load() > 0;
  return is_held ? link.handle : MPI_COMM_NULL;
}

} // namespace missive::mpi
