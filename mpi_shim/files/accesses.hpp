#pragma once

#include "mpi_shim/files/file_object.hpp"
#include "runtime/files/access.hpp"

namespace missive::mpi {

using files::company;
using files::way;

/// Where an access starts.
enum class file_place : std::uint8_t { offset, own_pointer, shared_pointer, in_order };

/// Runs an access in the form that its entry point stands for.
class file_call {
public:
  enum split_tag : bool { split };

  file_call(company with, status_ref status) noexcept : with_(with), status_(status) {}
  file_call(company with, MPI_Request& request) noexcept : with_(with), request_(&request) {}
  explicit file_call(split_tag /*form*/) noexcept : with_(company::collective), is_split_(true) {}

  void operator()(file_object& file, way direction, const typed_array& data, file_place place,
                  std::int64_t offset = 0) const;

private:
  company with_;
  status_ref status_{MPI_STATUS_IGNORE};
  MPI_Request* request_ = nullptr;
  bool is_split_ = false;
};

template <way Way>
void access_at(const file_call& call, file_object& file, std::int64_t offset,
               const typed_array& data) {
  call(file, Way, data, file_place::offset, offset);
}

template <way Way>
void access_at_pointer(const file_call& call, file_object& file, const typed_array& data) {
  call(file, Way, data, file_place::own_pointer);
}

template <way Way>
void access_shared(const file_call& call, file_object& file, const typed_array& data) {
  call(file, Way, data, file_place::shared_pointer);
}

template <way Way>
void access_in_order(const file_call& call, file_object& file, const typed_array& data) {
  call(file, Way, data, file_place::in_order);
}

void finish_split(file_object& file, way direction, status_ref status);

template <way Way>
void end_split(file_object& file, const void* /*buffer*/, status_ref status) {
  finish_split(file, Way, status);
}

} // namespace missive::mpi
