#include "mpi_shim/tool/tool_call.hpp"

#include "mpi_shim/environment/lifetime.hpp"
#include "mpi_shim/info/info.hpp"
#include "mpi_shim/tool/control_variables.hpp"
#include "mpi_shim/tool/events.hpp"
#include "mpi_shim/tool/performance_variables.hpp"

namespace missive::mpi {
namespace {

constinit std::mutex tool_lock;
int users = 0;

} // namespace

int tool_error(const std::exception& caught) noexcept {
  if (dynamic_cast<const std::bad_alloc*>(&caught) != nullptr)
    return MPI_T_ERR_MEMORY;
  const auto* const ours = dynamic_cast<const failure*>(&caught);
  const bool is_ours =
      ours != nullptr && ours->code() != MPI_ERR_ARG && ours->code() != MPI_ERR_INFO;
  return is_ours ? ours->code() : MPI_T_ERR_INVALID;
}

int t_init_thread(int level) {
  thread_level_name(level);
  const std::lock_guard guard(tool_lock);
  ++users;
  return level;
}

void t_finalize() {
  const tool_call call;
  if (--users > 0)
    return;
  free_control_handles();
  free_performance_sessions();
  free_event_registrations();
}

tool_call::tool_call() : guard_(tool_lock) {
  if (users == 0)
    reject(MPI_T_ERR_NOT_INITIALIZED, "called before MPI_T_init_thread");
}

void store_text(char* room, int* length, std::string_view text) {
  if (length == nullptr)
    return;
  const bool has_room = room != nullptr && *length > 0;
  *length = 1 + (has_room ? text_buffer{room, *length}.write(text) : static_cast<int>(text.size()));
}

void store_hints(MPI_Info* info) {
  if (info != nullptr)
    *info = info_create();
}

} // namespace missive::mpi
