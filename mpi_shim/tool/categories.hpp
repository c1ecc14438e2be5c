#pragma once

#include "mpi_shim/tool/tool_call.hpp"

namespace missive::mpi {

/// What a category can hold.
enum class member_kind : std::uint8_t { control_variable, performance_variable, event, category };

[[nodiscard]] int t_category_get_num();
[[nodiscard]] int t_category_get_index(std::string_view name);
void t_category_get_info(int index, char* name, int* name_length, char* help, int* help_length,
                         int* control_variables, int* performance_variables, int* categories);
[[nodiscard]] int t_category_get_num_events(int index);
/// As many of them as fit.
void category_members(member_kind kind, int index, std::span<int> members);
/// Nothing is ever added, so the number stays the same.
[[nodiscard]] int t_category_changed();

} // namespace missive::mpi
