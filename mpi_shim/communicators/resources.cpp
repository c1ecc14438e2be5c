#include "mpi_shim/communicators/resources.hpp"

#include "mpi_shim/communicators/communicators.hpp"
#include "mpi_shim/sessions/sessions.hpp"
#include "runtime/communicators/hardware.hpp"
#include "runtime/communicators/resource_split.hpp"

namespace missive::mpi {
namespace {

using kind = resource_wish::kind;

constexpr std::string_view hardware_key = "mpi_hw_resource_type";
constexpr std::string_view provider = "hwloc://";

std::string name_of_level(std::size_t level) {
  return std::string(provider).append(hardware::level_names[level]);
}

resource_wish wish_for_hardware(std::string_view name) {
  if (name == "mpi_shared_memory")
    return {kind::memory};
  if (name.starts_with(provider))
    name.remove_prefix(provider.size());
  const std::optional<int> level = hardware::level_named(name);
  return level ? resource_wish{kind::part, *level} : resource_wish{};
}

#ifdef OPEN_MPI
/// Open MPI has a split type for each level. We know of none above a host.
std::optional<resource_wish> wish_for_type(int split_type) {
  if (split_type == OMPI_COMM_TYPE_BOARD || split_type == OMPI_COMM_TYPE_HOST)
    return resource_wish{kind::memory};
  if (split_type == OMPI_COMM_TYPE_CU || split_type == OMPI_COMM_TYPE_CLUSTER)
    return resource_wish{};
  using level = std::pair<int, const char*>;
  for (const auto& [type, name] :
       {level{OMPI_COMM_TYPE_HWTHREAD, "PU"}, level{OMPI_COMM_TYPE_CORE, "Core"},
        level{OMPI_COMM_TYPE_L1CACHE, "L1Cache"}, level{OMPI_COMM_TYPE_L2CACHE, "L2Cache"},
        level{OMPI_COMM_TYPE_L3CACHE, "L3Cache"}, level{OMPI_COMM_TYPE_SOCKET, "Package"},
        level{OMPI_COMM_TYPE_NUMA, "NUMANode"}})
    if (type == split_type)
      return wish_for_hardware(name);
  return std::nullopt;
}
#endif

/// The standard gives `MPI_COMM_NULL` for a resource that the library doesn't know.
resource_wish to_wish(const comm_object& parent, int split_type, hints wishes) {
  if (split_type == MPI_UNDEFINED)
    return {};
  if (split_type == MPI_COMM_TYPE_SHARED)
    return {kind::memory};
  if (split_type == MPI_COMM_TYPE_HW_UNGUIDED)
    return {kind::any_part};
#ifdef OPEN_MPI
  if (const std::optional<resource_wish> wish = wish_for_type(split_type))
    return *wish;
#endif
  if (split_type != MPI_COMM_TYPE_HW_GUIDED && split_type != MPI_COMM_TYPE_RESOURCE_GUIDED)
    reject(MPI_ERR_ARG, "split_type is {}, which is not a kind of split", split_type);
  if (const std::optional<std::string> name = wishes.find(hardware_key))
    return wish_for_hardware(*name);
  const std::optional<std::string> set = wishes.find("mpi_pset_name");
  if (set && split_type == MPI_COMM_TYPE_RESOURCE_GUIDED && parent.session)
    if (group_ref members = find_process_set(*set))
      return {kind::process_set, 0, std::move(members)};
  return {};
}

} // namespace

MPI_Comm comm_split_type(comm_object& parent, int split_type, int key, hints wishes) {
  auto [team, level] = split_by_resource(*parent.team, to_wish(parent, split_type, wishes), key);
  if (!team)
    return MPI_COMM_NULL;
  if (level && wishes.given != nullptr)
    info_set(*wishes.given, hardware_key, name_of_level(*level));
  return finish_with_hints(make_child(parent, std::move(team)), wishes);
}

MPI_Info get_hw_resource_info() {
  const hardware::position parts = hardware::position_of_thread();
  std::vector<info_entry> entries;
  for (std::size_t level = 0; level < parts.size(); ++level)
    if (parts[level] != hardware::absent)
      entries.push_back({name_of_level(level), parts[level] >= 0 ? "true" : "false"});
  return make_handle<info_object>(std::move(entries));
}

} // namespace missive::mpi
