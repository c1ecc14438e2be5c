#pragma once

// The waits and tests. `Handle` is `MPI_Request` where a call completes requests, and
// `const MPI_Request` where it only reports on them.

#include "mpi_shim/requests/outcome.hpp"
#include "mpi_shim/requests/request_table.hpp"

namespace missive::mpi {

/// Stands for the index of a request that isn't part of an array.
inline constexpr std::size_t no_index = -1;

[[noreturn, gnu::cold]] void reject_request(MPI_Request handle, std::size_t index);

/// Runs the progress loop until the promise is done.
[[gnu::noinline]] void await(const request& promise);

inline void await_if_pending(const request& promise) {
  if (!promise.is_done())
    await(promise);
}

void await_operation(const operation& awaited);
void cancel_if_pending(request& promise);

inline void report(const request& finished, bool received, const MPI_Comm& comm, status_ref status,
                   failure_list& failures, std::size_t position) {
  if (received)
    status.set_received(finished);
  else
    status.set_finished(finished.cancelled);
  if (finished.outcome != errc::ok) [[unlikely]]
    failures.add(position, finished, received, comm);
}

/// The rest of `wait_one`, for an object that isn't a plain send or receive.
void wait_extended(MPI_Request& handle, request_object& object, status_ref status,
                   failure_list& failures, std::size_t position);

/// Waits for any kind of request and completes it. `position` is where its status is.
inline void wait_one(MPI_Request& handle, status_ref status, failure_list& failures,
                     std::size_t position) {
  const MPI_Request given = handle;
  if (given == abi::completed_request) {
    status.set_finished();
    handle = MPI_REQUEST_NULL;
    return;
  }
  request_object* const object = request_table::find(given);
  if (object == nullptr) [[unlikely]] {
    if (given != MPI_REQUEST_NULL)
      reject_request(given, position);
    status.set_empty();
    return;
  }
  if (object->kind >= request_kind::extended) [[unlikely]] {
    wait_extended(handle, *object, status, failures, position);
    return;
  }
  await_if_pending(object->promise);
  report(object->promise, object->kind == request_kind::receive, object->comm, status, failures,
         position);
  request_table::withdraw(*object);
  request_table::give_back(*object);
  handle = MPI_REQUEST_NULL;
}

inline void wait(MPI_Request& handle, status_ref status) {
  failure_list failures;
  wait_one(handle, status, failures, no_index);
  failures.raise();
}

inline void waitall(std::span<MPI_Request> handles, status_array statuses) {
  failure_list failures;
  // Two loops, so that the compiler leaves all reporting out of the first.
  if (statuses.is_ignored())
    for (std::size_t index = 0; index < handles.size(); ++index)
      wait_one(handles[index], status_ref(MPI_STATUS_IGNORE), failures, index);
  else
    for (std::size_t index = 0; index < handles.size(); ++index) {
      wait_one(handles[index], statuses[index], failures, index);
      // The standard promises this only after a failure, but programs read it after any
      // MPI_Waitall.
      statuses[index].set_error(MPI_SUCCESS);
    }
  failures.raise(statuses, handles.size());
}

// These store their results before they raise a request's failure.
void waitany(std::span<MPI_Request> handles, int& index, status_ref status);
void waitsome(std::span<MPI_Request> handles, int& count, std::span<int> indices,
              status_array statuses);
template <class Handle>
void test(Handle& handle, int& flag, status_ref status);
template <class Handle>
void testall(std::span<Handle> handles, int& flag, status_array statuses);
template <class Handle>
void testany(std::span<Handle> handles, int& index, int& flag, status_ref status);
template <class Handle>
void testsome(std::span<Handle> handles, int& count, std::span<int> indices, status_array statuses);

void start(const MPI_Request& handle);
void startall(std::span<MPI_Request> handles);
void cancel_request(const MPI_Request& handle);
void request_free(MPI_Request& handle);

} // namespace missive::mpi
