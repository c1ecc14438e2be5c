#include "mpi_shim/errors/handlers.hpp"

#include "mpi_shim/communicators/comm_object.hpp"
#include "mpi_shim/errors/codes.hpp"
#include "mpi_shim/errors/failure_for.hpp"
#include "mpi_shim/errors/first_handler.hpp"
#include "mpi_shim/files/error_classes.hpp"
#include "mpi_shim/tool/events.hpp"
#include "runtime/instance.hpp"

#include <cstdio>
#include <cstdlib>

namespace missive::mpi {
namespace {

// Programs written before MPI 4 expect these errors on MPI_COMM_WORLD.
error_scope* default_scope() {
  error_scope* const self = find_scope<comm_object>(MPI_COMM_SELF);
  if (self != nullptr && handle_of(*self->current_handler()) != MPI_ERRORS_ARE_FATAL)
    return self;
  return find_scope<comm_object>(MPI_COMM_WORLD);
}

void invoke_handler(error_scope* scope, int& code, std::string_view message) {
  const int error_class = find_class(code).value_or(MPI_ERR_UNKNOWN);
  announce_error(error_class, code);
  const ref<errhandler_object> handler = scope != nullptr ? scope->current_handler() : nullptr;
  if (!handler || handler->ends_job) {
    end_job(error_class <= last_predefined_class() ? error_class : MPI_ERR_OTHER,
            format("{} ({})", message, class_name(error_class)));
  }
  if (handler->function)
    handler->function(scope->bits, code);
}

} // namespace

errhandler_object* errhandler_object::make_predefined(MPI_Errhandler handle) {
  if (handle != MPI_ERRORS_RETURN && handle != MPI_ERRORS_ARE_FATAL && handle != MPI_ERRORS_ABORT)
    return nullptr;
  auto* const made = new errhandler_object;
  made->ends_job = handle != MPI_ERRORS_RETURN;
  return made;
}

int class_of(errc code) noexcept {
  switch (code) {
  case errc::ok:
    return MPI_SUCCESS;
  case errc::invalid_argument:
    return MPI_ERR_ARG;
  case errc::invalid_datatype:
    return MPI_ERR_TYPE;
  case errc::invalid_operation:
    return MPI_ERR_OP;
  case errc::invalid_rank:
    return MPI_ERR_RANK;
  case errc::truncated:
    return MPI_ERR_TRUNCATE;
  case errc::too_large:
    return MPI_ERR_COUNT;
  case errc::out_of_memory:
    return MPI_ERR_NO_MEM;
  case errc::outside_window:
    return MPI_ERR_RMA_RANGE;
  case errc::wrong_epoch:
    return MPI_ERR_RMA_SYNC;
  case errc::rank_failed:
    return MPIX_ERR_PROC_FAILED;
  case errc::revoked:
    return MPIX_ERR_REVOKED;
  case errc::peer_failed:
    return MPI_ERR_PROC_ABORTED;
  default:
    return MPI_ERR_OTHER;
  }
}

std::string locate_error(std::string_view call, std::string_view text) {
  if (current_stage() == lifetime::before_init)
    return format("{}: {}", call, text);
  return format("{} on rank {}: {}", call, process.runtime->launcher().info().rank, text);
}

failure failure_for(const std::exception& caught, error_scope* scope) {
  int code = MPI_ERR_OTHER;
  if (const auto* const ours = dynamic_cast<const failure*>(&caught)) {
    code = ours->code();
    scope = ours->scope() != nullptr ? ours->scope() : scope;
  } else if (const auto* const runtimes = dynamic_cast<const error*>(&caught)) {
    code = class_of_file_error(*runtimes).value_or(class_of(runtimes->code()));
  } else if (dynamic_cast<const std::bad_alloc*>(&caught) != nullptr) {
    return {MPI_ERR_NO_MEM, "out of memory", scope};
  }
  return {code, caught.what(), scope};
}

int raise_error(const std::exception& caught, const char* call, error_scope* scope) {
  int code = MPI_ERR_NO_MEM;
  std::string message = "out of memory";
  try {
    const failure raised = failure_for(caught, scope);
    code = raised.code();
    scope = raised.scope();
    message = locate_error(call, raised.what());
    code = attach_message(code, message);
  } catch (const std::bad_alloc&) { // NOLINT(bugprone-empty-catch): the bare class must do.
  }
  invoke_handler(scope != nullptr ? scope : default_scope(), code, message);
  return code;
}

void end_job(int status, std::string_view reason) noexcept {
  std::fflush(nullptr);
  if (current_stage() == lifetime::running)
    process.runtime->launcher().abort(status, reason);
  log_line(reason);
  std::_Exit(status);
}

void set_errhandler(error_scope& scope, errhandler_object& handler) {
  errhandler_object& suitable = to_first_handler({handle_of(handler), "errhandler"}, scope.family);
  const std::lock_guard guard(scope.lock);
  scope.handler = &suitable;
}

MPI_Errhandler get_errhandler(error_scope& scope) {
  errhandler_object& handler = *scope.current_handler().detach();
  if (!handler.predefined)
    handler.program_handles.fetch_add(1, std::memory_order_relaxed);
  return handle_of(handler);
}

void call_errhandler(error_scope& scope, int code) {
  invoke_handler(&scope, code, locate_error("an error raised by the program", describe_code(code)));
}

} // namespace missive::mpi
