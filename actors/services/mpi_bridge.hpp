#pragma once

#include <missive/actors/buffer.hpp>

#include <caf/actor_control_block.hpp>

// Actors and MPI meet in the runtime's world communicator, so neither needs to know the other.

namespace missive::actors {

class engine;

/// The actor behind `job::mpi_destination`.
[[nodiscard]] caf::actor make_mpi_destination(engine& home, int rank, int tag);

struct mpi_subscription {
  caf::strong_actor_ptr receiver;
  int source;
  int tag;
  std::size_t element_size;
  caf::message (*wrap)(int source, int tag, detail::shared_bytes data);
};

void start_forwarding(engine& home, mpi_subscription wanted);

} // namespace missive::actors
