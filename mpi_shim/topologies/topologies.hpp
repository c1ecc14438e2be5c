#pragma once

// What all three kinds of topology share.

#include "mpi_shim/communicators/comm_object.hpp"
#include "runtime/communicators/topology.hpp"

namespace missive::mpi {

/// An array whose length the body works out.
using unsized_list = argument<const int*>;

/// `wanted` is such as "a Cartesian".
[[noreturn, gnu::cold]] void reject_topology(const comm_object& comm, const char* wanted);

[[nodiscard]] inline const collectives::neighbourhood& neighbours_in(const comm_object& comm) {
  if (!comm.team->shape()) [[unlikely]]
    reject_topology(comm, "a");
  return comm.team->shape()->neighbours;
}

template <class Form>
[[nodiscard]] const Form& form_of(const comm_object& comm, const char* wanted) {
  const topology* const shape = comm.team->shape().get();
  if (shape == nullptr || !std::holds_alternative<Form>(shape->form))
    reject_topology(comm, wanted);
  return std::get<Form>(shape->form);
}

[[nodiscard]] int topo_test(const comm_object& comm);

} // namespace missive::mpi
