#pragma once

// MPICH's streams, with which a thread asks for a shard of its own.

#include "mpi_shim/info/info.hpp"
#include "mpi_shim/point_to_point/transfers.hpp"
#include "runtime/communicators/streams.hpp"

namespace missive::mpi {

struct stream_object : object {
  using handle_type = MPIX_Stream;
  static constexpr handle_kind kind = handle_kind::stream;
  static constexpr handle_description description{"a stream", "MPIX_STREAM_NULL", MPI_ERR_ARG};
  static MPIX_Stream null() noexcept { return MPIX_STREAM_NULL; }

  stream wish{*process.actor};
  /// The `cudaStream_t` that it stands for, if any.
  std::optional<void*> gpu;
};

/// Null if the communicator has none.
[[nodiscard]] const stream_object* first_stream_of(const comm_object& comm) noexcept;

[[nodiscard]] MPIX_Stream stream_create(hints wishes);
void stream_progress(const stream_object* own);

[[nodiscard]] MPI_Comm stream_comm_create(comm_object& parent, stream_object* own);
[[nodiscard]] MPI_Comm stream_comm_create_multiplex(comm_object& parent,
                                                    std::span<const MPIX_Stream> handles);
[[nodiscard]] MPIX_Stream comm_get_stream(const comm_object& comm, int index);

void stream_send(const buffer& data, int destination, int tag, const comm_object& comm,
                 int source_index, int destination_index);
[[nodiscard]] MPI_Request stream_isend(const buffer& data, int destination, int tag,
                                       const comm_object& comm, int source_index,
                                       int destination_index);
void stream_recv(const buffer& data, int source, int tag, const comm_object& comm, int source_index,
                 int destination_index, status_ref status);
[[nodiscard]] MPI_Request stream_irecv(const buffer& data, int source, int tag,
                                       const comm_object& comm, int source_index,
                                       int destination_index);

} // namespace missive::mpi
