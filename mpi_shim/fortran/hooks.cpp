#include "mpi_shim/fortran/hooks.hpp"

#include "mpi_shim/collectives/operations.hpp"
#include "mpi_shim/errors/handlers.hpp"
#include "mpi_shim/requests/completion.hpp"

namespace missive::fortran {
namespace {

using namespace mpi;

template <class Handle>
MPI_Fint to_integer(abi::handle_bits bits) noexcept {
  return abi::to_fortran(abi::to_handle<Handle>(bits));
}

template <class Count>
void call_operation(procedure target, abi::handle_bits bits, void* in, void* inout,
                    std::size_t elements) {
  auto count = static_cast<Count>(elements);
  MPI_Fint type = to_integer<MPI_Datatype>(bits);
  reinterpret_cast<void (*)(void*, void*, Count*, MPI_Fint*)>(target)(in, inout, &count, &type);
}

template <class Handle>
void call_error_handler(procedure target, abi::handle_bits bits, int& code) {
  MPI_Fint handle = to_integer<Handle>(bits);
  reinterpret_cast<void (*)(MPI_Fint*, MPI_Fint*)>(target)(&handle, &code);
}

error_callback::adapter error_adapter(handle_kind owner) noexcept {
  switch (owner) {
  case handle_kind::window:
    return call_error_handler<MPI_Win>;
  case handle_kind::file:
    return call_error_handler<MPI_File>;
  case handle_kind::session:
    return call_error_handler<MPI_Session>;
  default:
    return call_error_handler<MPI_Comm>;
  }
}

/// Stands for a request that no handle names any more.
class escorted_operation final : public operation {
public:
  escorted_operation(request_object& inner, std::unique_ptr<escort> companion) noexcept
      : inner_(inner), companion_(std::move(companion)) {
    receives = inner.kind == request_kind::receive;
    if (inner.is_extended()) {
      persistent = inner.extra->persistent;
      active = inner.extra->active;
      receives = inner.extra->receives;
      collective = inner.extra->collective;
    }
    is_due_ = active;
  }

  ~escorted_operation() override {
    deliver();
    request_table::destroy(inner_);
  }

  [[nodiscard]] bool is_done() const noexcept override { return inner_.is_done(); }
  [[nodiscard]] shard_set shards() const noexcept override { return inner_.shards(); }

  [[nodiscard]] const request& promise() const noexcept override {
    return inner_.is_extended() ? inner_.extra->promise() : inner_.promise;
  }

  void report(status_ref status, MPI_Comm comm) const override {
    deliver();
    if (inner_.is_extended())
      inner_.extra->report(status, comm);
    else
      operation::report(status, comm);
  }

  void start() override {
    companion_->before_start();
    inner_.extra->start();
    is_due_ = true;
  }

  void cancel() override {
    if (inner_.is_extended())
      inner_.extra->cancel();
    else
      cancel_if_pending(inner_.promise);
  }

private:
  void deliver() const noexcept {
    if (is_due_ && is_done()) {
      is_due_ = false;
      companion_->after_finish();
    }
  }

  request_object& inner_;
  std::unique_ptr<escort> companion_;
  mutable bool is_due_;
};

} // namespace

void missive_fortran_adopt_operation(MPI_Op op, procedure function, bool large) noexcept {
  handle_table<op_object>::find(op)->function.call = {function, large ? call_operation<MPI_Count>
                                                                      : call_operation<MPI_Fint>};
}

void missive_fortran_adopt_error_handler(MPI_Errhandler handler, procedure function) noexcept {
  errhandler_object& object = *handle_table<errhandler_object>::find(handler);
  object.function = {function, error_adapter(object.owner)};
}

void missive_fortran_escort(MPI_Request* request, escort* companion) noexcept {
  std::unique_ptr<escort> owned_companion(companion);
  request_object* const inner = request_table::find(*request);
  // A request that was complete from the start has no object.
  if (inner == nullptr) {
    companion->after_finish();
    return;
  }
  request_table::withdraw(*inner);
  *request = make_request(inner->comm,
                          std::make_unique<escorted_operation>(*inner, std::move(owned_companion)));
}

int missive_fortran_raise(const char* call, int error_class, const char* message) {
  return raise_error(failure(error_class, message), call, nullptr);
}

void missive_fortran_refuse(const char* extension) noexcept {
  end_job(MPI_ERR_UNSUPPORTED_OPERATION,
          locate_error(extension, "this is an extension of the MPI that the program was built for, "
                                  "which Missive does not provide. Rebuild the program with "
                                  "Missive's mpifort"));
}

} // namespace missive::fortran
