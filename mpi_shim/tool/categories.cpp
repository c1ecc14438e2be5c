#include "mpi_shim/tool/categories.hpp"

#include "mpi_shim/tool/control_variables.hpp"
#include "mpi_shim/tool/events.hpp"
#include "mpi_shim/tool/performance_variables.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace missive::mpi {
namespace {

/// It holds everything of one kind.
struct category {
  std::string_view name;
  std::string_view help;
  member_kind kind;
  int (*count)();
};

constexpr int root = 3;

constexpr std::array<category, root + 1> all_categories{{
    {"settings", "What the MISSIVE_ environment variables set.", member_kind::control_variable,
     t_cvar_get_num},
    {"counters", "The rank's queues, connections and waiting.", member_kind::performance_variable,
     t_pvar_get_num},
    {"events", "What a tool can be called back for.", member_kind::event, t_event_get_num},
    {"missive", "All other categories.", member_kind::category, [] { return root; }},
}};

const category& category_at(int index) {
  const tool_call call;
  return entry_at(all_categories, index);
}

int count_members(const category& holder, member_kind kind) {
  return holder.kind == kind ? holder.count() : 0;
}

} // namespace

int t_category_get_num() {
  const tool_call call;
  return all_categories.size();
}

int t_category_get_index(std::string_view name) {
  const tool_call call;
  return index_of(all_categories, name);
}

void t_category_get_info(int index, char* name, int* name_length, char* help, int* help_length,
                         int* control_variables, int* performance_variables, int* categories) {
  const category& found = category_at(index);
  store_text(name, name_length, found.name);
  store_text(help, help_length, found.help);
  store(control_variables, count_members(found, member_kind::control_variable));
  store(performance_variables, count_members(found, member_kind::performance_variable));
  store(categories, count_members(found, member_kind::category));
}

int t_category_get_num_events(int index) {
  return count_members(category_at(index), member_kind::event);
}

void category_members(member_kind kind, int index, std::span<int> members) {
  const std::size_t count = count_members(category_at(index), kind);
  members = members.first(std::min(count, members.size()));
  std::iota(members.begin(), members.end(), 0);
}

int t_category_changed() {
  return t_category_get_num();
}

} // namespace missive::mpi
