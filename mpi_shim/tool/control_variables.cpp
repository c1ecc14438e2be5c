#include "mpi_shim/tool/control_variables.hpp"

#include "base/settings.hpp"
#include "mpi_shim/environment/environment.hpp"

#include <cstring>
#include <map>

namespace missive::mpi {
namespace {

struct tool_state {
  std::mutex lock;
  int users = 0;
  std::uintptr_t last_handle = 0;
  std::map<MPI_T_cvar_handle, const setting*> handles;
};

/// Holds the lock of a tool interface that is initialized.
class tool_call {
public:
  tool_call() : guard_(state.lock) {
    if (state.users == 0)
      reject(MPI_T_ERR_NOT_INITIALIZED, "called before MPI_T_init_thread");
  }

  [[nodiscard]] const setting& variable_of(MPI_T_cvar_handle handle) const {
    const auto found = state.handles.find(handle);
    if (found == state.handles.end())
      reject(MPI_T_ERR_INVALID_HANDLE, "handle was freed, or never allocated");
    return *found->second;
  }

  tool_state& state = process_wide<tool_state>();

private:
  std::lock_guard<std::mutex> guard_;
};

const setting& variable_at(int index) {
  if (static_cast<std::size_t>(index) >= setting_table().size())
    reject(MPI_T_ERR_INVALID_INDEX, "there is no variable {}", index);
  return setting_table()[index];
}

template <class T>
void store(T* target, std::type_identity_t<T> value) {
  if (target != nullptr)
    *target = value;
}

/// Without room, this gives only the length that the text needs.
void store_text(char* room, int* length, std::string_view text) {
  if (length == nullptr)
    return;
  const bool has_room = room != nullptr && *length > 0;
  *length = 1 + (has_room ? text_buffer{room, *length}.write(text) : static_cast<int>(text.size()));
}

} // namespace

int tool_error(const std::exception& caught) noexcept {
  if (dynamic_cast<const std::bad_alloc*>(&caught) != nullptr)
    return MPI_T_ERR_MEMORY;
  const auto* const ours = dynamic_cast<const failure*>(&caught);
  return ours != nullptr && ours->code() != MPI_ERR_ARG ? ours->code() : MPI_T_ERR_INVALID;
}

int t_init_thread(int level) {
  thread_level_name(level);
  auto& state = process_wide<tool_state>();
  const std::lock_guard guard(state.lock);
  ++state.users;
  return level;
}

void t_finalize() {
  const tool_call call;
  if (--call.state.users == 0)
    call.state.handles.clear();
}

int t_cvar_get_num() {
  const tool_call call;
  return static_cast<int>(setting_table().size());
}

int t_cvar_get_index(std::string_view name) {
  const int count = t_cvar_get_num();
  for (int index = 0; index < count; ++index)
    if (name == variable_at(index).name)
      return index;
  reject(MPI_T_ERR_INVALID_NAME, "there is no variable {}", name);
}

void t_cvar_get_info(int index, char* name, int* name_length, int* verbosity, MPI_Datatype* type,
                     MPI_T_enum* enumeration, char* help, int* help_length, int* binding,
                     int* scope) {
  const tool_call call;
  const setting& variable = variable_at(index);
  store_text(name, name_length, variable.name);
  store_text(help, help_length, variable.help);
  store(verbosity, MPI_T_VERBOSITY_TUNER_BASIC);
  store(type, MPI_COUNT);
  store(enumeration, MPI_T_ENUM_NULL);
  store(binding, MPI_T_BIND_NO_OBJECT);
  store(scope, MPI_T_SCOPE_ALL_EQ);
}

MPI_T_cvar_handle t_cvar_handle_alloc(int index, void* /*bound_object*/, int& count) {
  const tool_call call;
  // A number that is never reused can't go stale unseen.
  auto* const handle = reinterpret_cast<MPI_T_cvar_handle>(++call.state.last_handle);
  call.state.handles.emplace(handle, &variable_at(index));
  count = 1;
  return handle;
}

void t_cvar_handle_free(MPI_T_cvar_handle& handle) {
  const tool_call call;
  static_cast<void>(call.variable_of(handle));
  call.state.handles.erase(std::exchange(handle, MPI_T_CVAR_HANDLE_NULL));
}

void t_cvar_read(MPI_T_cvar_handle handle, void* value) {
  const tool_call call;
  required(argument{static_cast<MPI_Count*>(value), "buf"}) =
      process_settings().*call.variable_of(handle).value;
}

void t_cvar_write(MPI_T_cvar_handle handle, const void* value) {
  const tool_call call;
  const setting& variable = call.variable_of(handle);
  if (current_stage() != lifetime::before_init)
    reject(MPI_T_ERR_CVAR_SET_NEVER, "the rank has started with the old value");
  const MPI_Count wanted = required(argument{static_cast<const MPI_Count*>(value), "buf"});
  if (wanted < variable.minimum || wanted > variable.maximum)
    reject(MPI_T_ERR_INVALID, "{} is out of range", wanted);
  process_settings().*variable.value = wanted;
}

} // namespace missive::mpi
