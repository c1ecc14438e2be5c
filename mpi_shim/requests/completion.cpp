#include "mpi_shim/requests/completion.hpp"

#include "mpi_shim/communicators/comm_object.hpp"
#include "mpi_shim/requests/generalized.hpp"
#include "mpi_shim/survival/wildcards.hpp"

namespace missive::mpi {
namespace {

enum class readiness : std::uint8_t { inactive, pending, done };

/// What a look at one request found.
struct sighting {
  readiness state;
  /// Where it is pending.
  shard_set shards = 0;
};

request_object& to_request(MPI_Request handle, std::size_t index = no_index) {
  request_object* const object = request_table::find(handle);
  if (object == nullptr || object->kind == request_kind::message) [[unlikely]]
    reject_request(handle, index);
  return *object;
}

/// Obeys the rules of `condition::holds`, once a first look has shown that the handle is valid.
inline sighting look_at(MPI_Request handle, std::size_t index) {
  if (handle == MPI_REQUEST_NULL)
    return {readiness::inactive};
  if (handle == abi::completed_request)
    return {readiness::done};
  const request_object& object = to_request(handle, index);
  if (object.is_extended() && !object.extra->active)
    return {readiness::inactive};
  if (object.is_done())
    return {readiness::done};
  return {readiness::pending, object.shards()};
}

/// Keeps what `step` throws for the end of the call.
template <class Step>
void collect(failure_list& failures, std::size_t position, const Step& step) {
  try {
    step();
  } catch (const failure& cause) {
    failures.add(position, cause);
  }
}

/// For an extended request that seems done. If it isn't, that is its failure.
bool is_interrupted(const request_object& object, failure_list& failures, std::size_t position) {
  if (!object.extra->interruptible || !stays_pending(*object.extra)) [[likely]]
    return false;
  failures.add(position, failure(MPIX_ERR_PROC_FAILED_PENDING,
                                 "a rank that the message may come from has died. The request goes "
                                 "on after MPIX_Comm_ack_failed",
                                 find_scope<comm_object>(object.comm)));
  return true;
}

/// The request must not be pending.
[[gnu::flatten]] void conclude(MPI_Request& handle, status_ref status, failure_list& failures,
                               std::size_t position) {
  wait_one(handle, status, failures, position);
}

void conclude(const MPI_Request& handle, status_ref status, failure_list& failures,
              std::size_t position) {
  if (look_at(handle, position).state == readiness::inactive) {
    status.set_empty();
  } else if (handle == abi::completed_request) {
    status.set_finished();
  } else {
    const request_object& object = to_request(handle);
    if (object.is_extended() && is_interrupted(object, failures, position))
      return;
    if (object.is_extended())
      collect(failures, position, [&] { object.extra->report(status, object.comm); });
    else
      report(object.promise, object.kind == request_kind::receive, object.comm, status, failures,
             position);
  }
}

template <class Handle>
void conclude_alone(Handle& handle, status_ref status) {
  failure_list failures;
  conclude(handle, status, failures, no_index);
  failures.raise();
}

/// A search for a request that is done.
struct search_result {
  std::size_t index = no_index;
  /// Without an index: where requests are pending. Empty if none is active.
  shard_set shards = 0;

  [[nodiscard]] bool must_wait() const noexcept { return index == no_index && shards != 0; }
};

/// Looks at the requests from `first` on, and then at those before.
search_result find_done(std::span<const MPI_Request> handles, std::size_t first) {
  search_result result;
  for (const auto& [begin, end] : {std::pair{first, handles.size()}, {0, first}}) {
    for (std::size_t index = begin; index < end; ++index) {
      const sighting seen = look_at(handles[index], index);
      if (seen.state == readiness::done)
        return {index};
      result.shards |= seen.shards;
    }
  }
  return result;
}

enum class patience : bool { poll_once, wait };

search_result progress_until_done(std::span<const MPI_Request> handles, std::size_t first,
                                  patience how) {
  const search_result found = find_done(handles, first);
  if (!found.must_wait())
    return found;
  if (how == patience::wait) {
    struct any_done final : condition {
      [[nodiscard]] bool holds() const noexcept override {
        return !find_done(all, from).must_wait();
      }
      std::span<const MPI_Request> all;
      std::size_t from = 0;
    } goal;
    goal.all = handles;
    goal.from = first;
    process.actor->wait(found.shards, goal);
  } else {
    process.actor->progress(found.shards);
  }
  return find_done(handles, first);
}

/// Programs drain long arrays in a loop, and requests tend to finish in order. Going on where the
/// last call stopped makes that linear, and starves no request.
[[gnu::tls_model("initial-exec")]] constinit thread_local std::uint32_t next_candidate = 0;
constexpr std::size_t short_array = 16;

template <class Handle>
void conclude_any(std::span<Handle> handles, int& index, int& flag, status_ref status,
                  patience how) {
  const bool resumes = handles.size() > short_array && next_candidate < handles.size();
  const search_result found = progress_until_done(handles, resumes ? next_candidate : 0, how);
  flag = !found.must_wait();
  if (found.index == no_index) {
    index = MPI_UNDEFINED;
    if (!found.must_wait())
      status.set_empty();
    return;
  }
  index = static_cast<int>(found.index);
  if (handles.size() > short_array)
    next_candidate = static_cast<std::uint32_t>(index) + 1;
  conclude_alone(handles[found.index], status);
}

template <class Handle>
void conclude_some(std::span<Handle> handles, int& count, std::span<int> indices,
                   status_array statuses, patience how) {
  const search_result found = progress_until_done(handles, 0, how);
  if (found.index == no_index) {
    count = found.must_wait() ? 0 : MPI_UNDEFINED;
    return;
  }
  failure_list failures;
  count = 0;
  for (std::size_t index = found.index; index < handles.size(); ++index) {
    if (look_at(handles[index], index).state == readiness::done) {
      const auto position = static_cast<std::size_t>(count++);
      indices[position] = static_cast<int>(index);
      conclude(handles[index], statuses[position], failures, position);
    }
  }
  failures.raise(statuses, static_cast<std::size_t>(count));
}

shard_set pending_shards(std::span<const MPI_Request> handles) {
  shard_set shards = 0;
  for (std::size_t index = 0; index < handles.size(); ++index)
    shards |= look_at(handles[index], index).shards;
  return shards;
}

std::string request_name(std::size_t index) {
  return index == no_index ? "request" : format("array_of_requests[{}]", index);
}

[[noreturn]] void reject_use(const request_object& object, std::size_t index, const char* why) {
  throw failure(MPI_ERR_REQUEST, format("{} {}", request_name(index), why),
                find_scope<comm_object>(object.comm));
}

void start_one(MPI_Request handle, std::size_t index) {
  if (handle == abi::completed_request)
    reject(MPI_ERR_REQUEST, "{} is not persistent", request_name(index));
  const request_object& object = to_request(handle, index);
  if (!object.is_extended() || !object.extra->persistent)
    reject_use(object, index, "is not persistent");
  if (object.extra->active)
    reject_use(object, index, "is still active; wait for it before starting it again");
  try {
    object.extra->start();
  } catch (const failure& cause) {
    throw failure(cause.code(), cause.what(), find_scope<comm_object>(object.comm));
  }
  object.extra->active = true;
}

} // namespace

void reject_request(MPI_Request handle, std::size_t index) {
  reject_handle({abi::to_bits(handle), request_name(index).c_str()}, handle == MPI_REQUEST_NULL,
                {"a request", "MPI_REQUEST_NULL", MPI_ERR_REQUEST});
}

void await(const request& promise) {
  process.actor->wait(promise);
}

void await_operation(const operation& awaited) {
  process.actor->wait_until(awaited.shards(), [&] { return awaited.is_done(); });
}

void cancel_if_pending(request& promise) {
  if (!promise.is_done())
    cancel(*process.actor, promise);
}

void wait_extended(MPI_Request& handle, request_object& object, status_ref status,
                   failure_list& failures, std::size_t position) {
  if (object.kind == request_kind::message)
    reject_request(handle, position);
  operation& extra = *object.extra;
  if (!extra.active) {
    status.set_empty();
    return;
  }
  await_operation(extra);
  if (is_interrupted(object, failures, position))
    return;
  collect(failures, position, [&] { extra.report(status, object.comm); });
  extra.active = false;
  if (!extra.persistent)
    collect(failures, position, [&] { request_free(handle); });
}

void waitany(std::span<MPI_Request> handles, int& index, status_ref status) {
  int flag = 0;
  conclude_any(handles, index, flag, status, patience::wait);
}

void waitsome(std::span<MPI_Request> handles, int& count, std::span<int> indices,
              status_array statuses) {
  conclude_some(handles, count, indices, statuses, patience::wait);
}

template <class Handle>
void test(Handle& handle, int& flag, status_ref status) {
  sighting seen = look_at(handle, no_index);
  if (seen.state == readiness::pending) {
    process.actor->progress(seen.shards);
    seen = look_at(handle, no_index);
  }
  flag = seen.state != readiness::pending;
  if (flag == 0)
    return;
  try {
    conclude_alone(handle, status);
  } catch (const failure& cause) {
    flag = cause.code() != MPIX_ERR_PROC_FAILED_PENDING;
    throw;
  }
}

template <class Handle>
void testall(std::span<Handle> handles, int& flag, status_array statuses) {
  shard_set pending = pending_shards(handles);
  if (pending != 0) {
    process.actor->progress(pending);
    pending = pending_shards(handles);
  }
  flag = pending == 0;
  if (flag == 0)
    return;
  failure_list failures;
  for (std::size_t index = 0; index < handles.size(); ++index)
    conclude(handles[index], statuses[index], failures, index);
  failures.raise(statuses, handles.size());
}

template <class Handle>
void testany(std::span<Handle> handles, int& index, int& flag, status_ref status) {
  conclude_any(handles, index, flag, status, patience::poll_once);
}

template <class Handle>
void testsome(std::span<Handle> handles, int& count, std::span<int> indices,
              status_array statuses) {
  conclude_some(handles, count, indices, statuses, patience::poll_once);
}

template void test(MPI_Request&, int&, status_ref);
template void test(const MPI_Request&, int&, status_ref);
template void testall(std::span<MPI_Request>, int&, status_array);
template void testall(std::span<const MPI_Request>, int&, status_array);
template void testany(std::span<MPI_Request>, int&, int&, status_ref);
template void testany(std::span<const MPI_Request>, int&, int&, status_ref);
template void testsome(std::span<MPI_Request>, int&, std::span<int>, status_array);
template void testsome(std::span<const MPI_Request>, int&, std::span<int>, status_array);

void start(const MPI_Request& handle) {
  start_one(handle, no_index);
}

void startall(std::span<MPI_Request> handles) {
  for (std::size_t index = 0; index < handles.size(); ++index)
    start_one(handles[index], index);
}

void cancel_request(const MPI_Request& handle) {
  if (handle == abi::completed_request)
    return;
  request_object& object = to_request(handle);
  if (!object.is_extended())
    cancel_if_pending(object.promise);
  else if (object.extra->collective)
    reject_use(object, no_index, "is a collective operation, which can't be cancelled");
  else if (object.extra->active)
    object.extra->cancel();
}

void request_free(MPI_Request& handle) {
  if (handle != abi::completed_request) {
    request_object& object = to_request(handle);
    if (object.is_extended() && object.extra->generalized) {
      handle = MPI_REQUEST_NULL;
      free_generalized(object);
    } else if (look_at(handle, no_index).state != readiness::pending) {
      request_table::withdraw(object);
      request_table::destroy(object);
    } else if (object.is_extended() && object.extra->collective) {
      reject_use(object, no_index, "is a collective operation that is still active");
    } else {
      request_table::abandon(object);
    }
  }
  handle = MPI_REQUEST_NULL;
}

} // namespace missive::mpi
