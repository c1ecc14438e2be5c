#pragma once

// Requests are made and freed for every message, so each thread keeps a list of vacant ones.

#include "mpi_shim/core/handle_table.hpp"
#include "mpi_shim/requests/operation.hpp"
#include "runtime/messaging.hpp"

#include <memory>

namespace missive::mpi {

enum class request_kind : std::uint8_t {
  send,
  receive,
  /// `extra` does the work, and the object's own promise is unused.
  extended,
  /// Not a request yet: a message that a matched probe has claimed.
  message,
};

/// What a request handle names. A message handle names one too, which its receive then uses.
struct request_object {
  [[nodiscard]] bool is_extended() const noexcept { return kind == request_kind::extended; }
  [[nodiscard]] bool is_done() const noexcept {
    return is_extended() ? extra->is_done() : promise.is_done();
  }
  [[nodiscard]] shard_set shards() const noexcept {
    return is_extended() ? extra->shards() : promise.shards();
  }

  request promise;
  slot_key key;
  /// Whose error handler takes a failure. Not kept alive.
  MPI_Comm comm;
  union {
    /// Owned.
    operation* extra;
    /// Of a message.
    arrival* claimed;
    request_object* next_vacant;
  };
  request_kind kind;
};

static_assert(sizeof(MPI_Comm) > 4 || sizeof(request_object) <= 112, "a million may be pending");

class request_table {
public:
  /// Null unless `handle` is a request or a message that has an object.
  template <class Handle>
  [[nodiscard]] static request_object* find(Handle handle) noexcept {
    return directory_.find(abi::to_bits(handle));
  }

  /// Visits the objects that a handle names. No other thread may use MPI meanwhile.
  template <class Visitor>
  static void for_each(Visitor visit) {
    directory_.for_each(visit);
  }

  /// Whether `take` needs no call.
  [[nodiscard]] static bool is_stocked() noexcept { return vacant_.first != nullptr; }

  /// An object that no handle names until `publish`.
  [[nodiscard]] static request_object& take() {
    if (!is_stocked()) [[unlikely]]
      refill();
    ++vacant_.room;
    return *std::exchange(vacant_.first, vacant_.first->next_vacant);
  }

  [[nodiscard]] static MPI_Request publish(request_object& taken) noexcept {
    return abi::to_handle<MPI_Request>(taken.key.occupy());
  }

  /// Undoes `publish`.
  static void withdraw(request_object& named) noexcept {
    named.key.vacate(named.key.get(), handle_kind::request);
  }

  /// Undoes `take`. Any thread may.
  static void give_back(request_object& unused) noexcept {
    unused.next_vacant = std::exchange(vacant_.first, &unused);
    if (--vacant_.room < 0) [[unlikely]]
      spill();
  }

  /// Gives back a withdrawn object whose operation is over.
  static void destroy(request_object& finished) noexcept {
    if (finished.is_extended()) [[unlikely]]
      delete finished.extra;
    give_back(finished);
  }

  /// Withdraws a pending request, and destroys it some time after it has finished.
  static void abandon(request_object& pending);
  /// Hands over all abandoned requests that may still be pending.
  [[nodiscard]] static std::vector<request_object*> take_abandoned();
  /// Waits until those that were made on `comm` have finished.
  static void await_abandoned(MPI_Comm comm);

private:
  struct vacant_list {
    request_object* first;
    /// How many more it may hold. Zero at first, so that a thread's first use is a slow one.
    int room;
  };
  struct thread_lease;

  static void refill();
  static void spill() noexcept;

  static inline constinit slot_directory<request_object> directory_;
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local vacant_list vacant_{};
};

/// A request for what `start` begins on its promise.
template <class Start>
[[nodiscard]] MPI_Request make_request(request_kind kind, MPI_Comm comm, const Start& start) {
  request_object& made = request_table::take();
  made.kind = kind;
  made.comm = comm;
  try {
    start(made.promise);
  } catch (...) {
    request_table::give_back(made);
    throw;
  }
  return request_table::publish(made);
}

[[nodiscard]] MPI_Request make_request(MPI_Comm comm, std::unique_ptr<operation> extra);

} // namespace missive::mpi
