#include "mpi_shim/streams/streams.hpp"

#include "mpi_shim/gpu/queries.hpp"

namespace missive::mpi {

struct attached_streams {
  /// Null stands for `MPIX_STREAM_NULL`.
  std::vector<ref<stream_object>> own;
  stream_lanes lanes;
};

namespace {

MPI_Comm attach(comm_object& parent, std::vector<ref<stream_object>> own) {
  require_intra(parent, "comm");
  std::vector<stream*> wishes;
  wishes.reserve(own.size());
  for (const auto& each : own)
    wishes.push_back(each ? &each->wish : nullptr);
  auto attached = std::make_shared<attached_streams>(
      attached_streams{std::move(own), stream_lanes(*parent.team, wishes)});
  comm_object& made = make_child(parent, attached->lanes.make_communicator(*parent.team));
  made.streams = std::move(attached);
  return finish_duplicate(parent, made);
}

/// `rank` may be `MPI_ANY_SOURCE`.
void check_index(const stream_lanes& lanes, int rank, argument<int> index) {
  const std::int64_t place = to_length(index, MPI_ERR_ARG);
  if (rank != MPI_ANY_SOURCE && place >= lanes.streams_of(rank))
    reject(MPI_ERR_ARG, "{} is {}, but the streams of rank {} go from 0 to {}", index.name,
           index.value, rank, lanes.streams_of(rank) - 1);
}

template <class Route>
Route between(Route route, const comm_object& comm, int source, int destination, stream_pair ends) {
  if (!comm.streams)
    reject(MPI_ERR_COMM, "comm has no streams; make it with MPIX_Stream_comm_create_multiplex");
  const stream_lanes& lanes = comm.streams->lanes;
  check_index(lanes, source, {ends.source, "source_stream_index"});
  check_index(lanes, destination, {ends.destination, "dest_stream_index"});
  lanes.redirect(*comm.team, route, ends);
  return route;
}

} // namespace

const stream_object* first_stream_of(const comm_object& comm) noexcept {
  return comm.streams ? comm.streams->own.front().get() : nullptr;
}

MPIX_Stream stream_create(hints wishes) {
  const std::optional<void*> gpu = gpu_stream_in(wishes);
  stream_object& made = handle_table<stream_object>::create();
  made.gpu = gpu;
  return handle_of(made);
}

void stream_progress(const stream_object* own) {
  process.actor->progress(own != nullptr ? own->wish.shards() : all_shards);
}

MPI_Comm stream_comm_create(comm_object& parent, stream_object* own) {
  return attach(parent, {own});
}

MPI_Comm stream_comm_create_multiplex(comm_object& parent, std::span<const MPIX_Stream> handles) {
  std::vector<ref<stream_object>> own(std::max<std::size_t>(handles.size(), 1));
  for (std::size_t index = 0; index < handles.size(); ++index)
    own[index] = to_nullable<stream_object>({handles[index], "an element of array_of_streams"});
  return attach(parent, std::move(own));
}

MPIX_Stream comm_get_stream(const comm_object& comm, int index) {
  const auto place = static_cast<std::size_t>(index);
  if (!comm.streams || place >= comm.streams->own.size() || !comm.streams->own[place])
    return MPIX_STREAM_NULL;
  return handle_of(*comm.streams->own[place]);
}

MPI_Request stream_isend(const buffer& data, int destination, int tag, const comm_object& comm,
                         int source_index, int destination_index) {
  if (is_nobody(destination, comm))
    return abi::completed_request;
  const recipient to = between(comm.team->to(destination, tag), comm, comm.team->rank(),
                               destination, {source_index, destination_index});
  if (try_send(to, data))
    return abi::completed_request;
  return make_request(request_kind::send, handle_of(comm),
                      [&](request& promise) { start_send(promise, to, data); });
}

MPI_Request stream_irecv(const buffer& data, int source, int tag, const comm_object& comm,
                         int source_index, int destination_index) {
  if (source == MPI_PROC_NULL)
    return irecv(data, source, tag, comm);
  const selector from = between(select(comm, source, tag), comm, source, comm.team->rank(),
                                {source_index, destination_index});
  return make_request(request_kind::receive, handle_of(comm),
                      [&](request& promise) { start_receive(promise, from, data); });
}

void stream_send(const buffer& data, int destination, int tag, const comm_object& comm,
                 int source_index, int destination_index) {
  MPI_Request pending = stream_isend(data, destination, tag, comm, source_index, destination_index);
  wait(pending, status_ref(MPI_STATUS_IGNORE));
}

void stream_recv(const buffer& data, int source, int tag, const comm_object& comm, int source_index,
                 int destination_index, status_ref status) {
  MPI_Request pending = stream_irecv(data, source, tag, comm, source_index, destination_index);
  wait(pending, status);
}

} // namespace missive::mpi
