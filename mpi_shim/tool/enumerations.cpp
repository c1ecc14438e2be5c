#include "mpi_shim/tool/enumerations.hpp"

#include "base/settings.hpp"

#include <array>

namespace missive::mpi {
namespace {

struct enumeration {
  std::string_view name;
  std::string_view items;
};

/// In the order of `enumeration_name`.
constexpr std::array enumerations{enumeration{"stages", "not_started, running, ended"},
                                  enumeration{"error_elements", "class, code"},
                                  enumeration{"wake_elements", "nanoseconds"}};

const enumeration& to_enumeration(MPI_T_enum handle) {
  for (std::size_t index = 0; index < enumerations.size(); ++index)
    if (handle == enumeration_handle(static_cast<enumeration_name>(index)))
      return enumerations[index];
  reject(MPI_T_ERR_INVALID_HANDLE, "enumtype is not an enumeration");
}

} // namespace

MPI_T_enum enumeration_handle(enumeration_name which) noexcept {
  return reinterpret_cast<MPI_T_enum>(
      const_cast<enumeration*>(&enumerations[static_cast<std::size_t>(which)]));
}

void t_enum_get_info(MPI_T_enum handle, int* count, char* name, int* name_length) {
  const tool_call call;
  const enumeration& found = to_enumeration(handle);
  store(count, static_cast<int>(split_list(found.items).size()));
  store_text(name, name_length, found.name);
}

void t_enum_get_item(MPI_T_enum handle, int index, int* value, char* name, int* name_length) {
  const tool_call call;
  const std::vector<std::string_view> items = split_list(to_enumeration(handle).items);
  store_text(name, name_length, entry_at(items, index));
  store(value, index);
}

} // namespace missive::mpi
