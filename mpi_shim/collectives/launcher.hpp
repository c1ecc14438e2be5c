#pragma once

#include "mpi_shim/collectives/operations.hpp"
#include "mpi_shim/communicators/comm_object.hpp"
#include "mpi_shim/info/info.hpp"
#include "runtime/collectives/collectives.hpp"

namespace missive::mpi {

/// The request keeps `context` for as long as the operation may use it.
[[nodiscard]] MPI_Request make_collective_request(const comm_object& comm, collectives::form how,
                                                  collectives::operation_ptr work,
                                                  std::unique_ptr<user_context>* context = nullptr);

/// Runs a collective call in the form that its entry point stands for.
class launcher {
public:
  explicit launcher(const comm_object& comm) noexcept : comm_(comm) {}
  launcher(const comm_object& comm, MPI_Request& handle) noexcept
      : comm_(comm), handle_(&handle), how_(collectives::form::nonblocking) {}
  launcher(const comm_object& comm, hints /*wishes*/, MPI_Request& handle) noexcept
      : comm_(comm), handle_(&handle), how_(collectives::form::persistent) {}

  [[nodiscard]] const comm_object& comm() const noexcept { return comm_; }
  [[nodiscard]] int rank() const noexcept { return comm_.team->rank(); }

  template <class Call>
  void operator()(const Call& call, std::unique_ptr<user_context>* context = nullptr) const {
    if (how_ == collectives::form::blocking)
      collectives::run(*comm_.team, call);
    else
      *handle_ = make_collective_request(
          comm_, how_, collectives::make_operation(how_, *comm_.team, call), context);
  }

private:
  const comm_object& comm_;
  MPI_Request* handle_ = nullptr;
  collectives::form how_ = collectives::form::blocking;
};

[[noreturn, gnu::cold]] void reject_aliased_buffers();

} // namespace missive::mpi
