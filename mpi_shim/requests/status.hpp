#pragma once

#include "mpi_shim/core/arguments.hpp"
#include "runtime/mailbox/request.hpp"

#include <traits.hpp>

namespace missive::mpi {

/// Where a call reports a status, unless its caller ignores it.
class status_ref {
public:
  explicit status_ref(MPI_Status* target) noexcept : target_(target) {}

  /// Leaves `MPI_ERROR` alone, as the standard asks.
  void set(int source, int tag, std::size_t bytes, bool cancelled = false) const noexcept {
    if (target_ == MPI_STATUS_IGNORE)
      return;
    target_->MPI_SOURCE = source;
    target_->MPI_TAG = tag;
    abi::set_status(*target_, bytes, cancelled);
  }

  /// For an operation that received nothing.
  void set_finished(bool cancelled = false) const noexcept {
    set(MPI_ANY_SOURCE, MPI_ANY_TAG, 0, cancelled);
  }

  void set_received(const request& finished) const noexcept {
    if (target_ == MPI_STATUS_IGNORE)
      return;
    if (finished.cancelled) [[unlikely]]
      set_finished(true);
    else
      set(finished.label.source, finished.label.tag, finished.bytes);
  }

  void set_from_nobody() const noexcept { set(MPI_PROC_NULL, MPI_ANY_TAG, 0); }

  /// For a request that is null or inactive.
  void set_empty() const noexcept {
    set_finished();
    set_error(MPI_SUCCESS);
  }

  void set_error(int code) const noexcept {
    if (target_ != MPI_STATUS_IGNORE)
      target_->MPI_ERROR = code;
  }

private:
  MPI_Status* target_;
};

class status_array {
public:
  explicit status_array(MPI_Status* first) noexcept : first_(first) {}

  [[nodiscard]] bool is_ignored() const noexcept { return first_ == MPI_STATUSES_IGNORE; }

  [[nodiscard]] status_ref operator[](std::size_t index) const noexcept {
    return status_ref(is_ignored() ? MPI_STATUS_IGNORE : first_ + index);
  }

private:
  MPI_Status* first_;
};

[[nodiscard]] inline bool is_status(const MPI_Status* status) noexcept {
  return status != nullptr || status == MPI_STATUS_IGNORE;
}

[[nodiscard]] inline status_ref to_status(argument<MPI_Status*> status) {
  if (!is_status(status.value)) [[unlikely]]
    reject_null(status.name);
  return status_ref(status.value);
}

[[nodiscard]] inline status_array to_statuses(argument<MPI_Status*> statuses, std::int64_t count) {
  return status_array(statuses.value == MPI_STATUSES_IGNORE ? statuses.value
                                                            : to_span(statuses, count).data());
}

template <class Status>
[[nodiscard]] Status& to_real_status(argument<Status*> status) {
  if (status.value == MPI_STATUS_IGNORE) [[unlikely]]
    reject(MPI_ERR_ARG, "{} is MPI_STATUS_IGNORE", status.name);
  return required(status);
}

[[nodiscard]] inline bool test_cancelled(const MPI_Status& status) {
  return abi::status_cancelled(status);
}

inline void status_set_cancelled(MPI_Status& status, int cancelled) {
  abi::set_status(status, abi::status_bytes(status), cancelled != 0);
}

template <int MPI_Status::* Field>
[[nodiscard]] int status_get(const MPI_Status& status) {
  return status.*Field;
}

template <int MPI_Status::* Field>
void status_set(MPI_Status& status, int value) {
  status.*Field = value;
}

} // namespace missive::mpi
