#pragma once

#include "mpi_shim/communicators/comm_object.hpp"
#include "mpi_shim/files/file_object.hpp"
#include "mpi_shim/info/info.hpp"

namespace missive::mpi {

void file_open(const comm_object& comm, std::string_view name, int amode, hints given,
               MPI_File& handle);
void file_close(const owned<file_object>& file);
void file_delete(std::string_view name, hints given);

void file_set_size(file_object& file, std::int64_t bytes);
void file_preallocate(file_object& file, std::int64_t bytes);
[[nodiscard]] std::int64_t file_get_size(const file_object& file);
[[nodiscard]] MPI_Group file_get_group(const file_object& file);
[[nodiscard]] inline int file_get_amode(const file_object& file) {
  return file.amode;
}

void file_set_info(file_object& file, hints given);
[[nodiscard]] MPI_Info file_get_info(file_object& file);

void file_set_atomicity(file_object& file, int atomic);
[[nodiscard]] inline bool file_get_atomicity(const file_object& file) {
  return file.opened->is_atomic();
}
void file_sync(file_object& file);

} // namespace missive::mpi
