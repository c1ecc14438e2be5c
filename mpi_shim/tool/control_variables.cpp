#include "mpi_shim/tool/control_variables.hpp"

#include "base/settings.hpp"
#include "mpi_shim/core/process.hpp"

#include <cstring>

namespace missive::mpi {
namespace {

/// With its terminator.
constexpr int longest_list = 4096;

/// One of `number` and `list` is set.
struct control_variable {
  std::string_view name;
  std::string_view help;
  const setting* number;
  const list_setting* list;
};

struct control_state {
  control_state() {
    for (const setting& entry : setting_table())
      variables.push_back({entry.name, entry.help, &entry, nullptr});
    for (const list_setting& entry : list_setting_table())
      variables.push_back({entry.name, entry.help, nullptr, &entry});
  }

  std::vector<control_variable> variables;
  tool_handles<MPI_T_cvar_handle, control_variable> handles;
};

control_state& state() {
  return process_wide<control_state>();
}

} // namespace

void free_control_handles() noexcept {
  state().handles.objects.clear();
}

int t_cvar_get_num() {
  const tool_call call;
  return static_cast<int>(state().variables.size());
}

int t_cvar_get_index(std::string_view name) {
  const tool_call call;
  return index_of(state().variables, name);
}

void t_cvar_get_info(int index, char* name, int* name_length, int* verbosity, MPI_Datatype* type,
                     MPI_T_enum* enumeration, char* help, int* help_length, int* binding,
                     int* scope) {
  const tool_call call;
  const control_variable& variable = entry_at(state().variables, index);
  store_text(name, name_length, variable.name);
  store_text(help, help_length, variable.help);
  store(verbosity, MPI_T_VERBOSITY_TUNER_BASIC);
  store(type, variable.list != nullptr ? MPI_CHAR : MPI_COUNT);
  store(enumeration, MPI_T_ENUM_NULL);
  store(binding, MPI_T_BIND_NO_OBJECT);
  store(scope, MPI_T_SCOPE_ALL_EQ);
}

MPI_T_cvar_handle t_cvar_handle_alloc(int index, void* /*bound_object*/, int& count) {
  const tool_call call;
  const control_variable& variable = entry_at(state().variables, index);
  count = variable.list != nullptr ? longest_list : 1;
  return state().handles.add(variable);
}

void t_cvar_handle_free(MPI_T_cvar_handle& handle) {
  const tool_call call;
  state().handles.take(handle);
  handle = MPI_T_CVAR_HANDLE_NULL;
}

void t_cvar_read(MPI_T_cvar_handle handle, void* value) {
  const tool_call call;
  const control_variable& variable = state().handles.at(handle);
  char& room = required(argument{static_cast<char*>(value), "buf"});
  if (variable.list != nullptr)
    text_buffer{&room, longest_list}.write(process_settings().*variable.list->value);
  else
    *static_cast<MPI_Count*>(value) = process_settings().*variable.number->value;
}

void t_cvar_write(MPI_T_cvar_handle handle, const void* value) {
  const tool_call call;
  const control_variable& variable = state().handles.at(handle);
  if (current_stage() != lifetime::before_init)
    reject(MPI_T_ERR_CVAR_SET_NEVER, "the rank has started with the old value");
  const char& text = required(argument{static_cast<const char*>(value), "buf"});
  if (variable.list != nullptr) {
    if (::strnlen(&text, longest_list) == longest_list)
      reject(MPI_T_ERR_INVALID, "the list is too long");
    process_settings().*variable.list->value = &text;
    return;
  }
  const MPI_Count wanted = *static_cast<const MPI_Count*>(value);
  if (wanted < variable.number->minimum || wanted > variable.number->maximum)
    reject(MPI_T_ERR_INVALID, "{} is out of range", wanted);
  process_settings().*variable.number->value = wanted;
}

} // namespace missive::mpi
