#pragma once

#include "mpi_shim/files/file_object.hpp"
#include "mpi_shim/info/info.hpp"

// Views, and the pointers that count their etypes.

namespace missive::mpi {

void file_set_view(file_object& file, std::int64_t displacement, const type_object& etype,
                   const type_object& filetype, std::string_view datarep, hints given);
void file_get_view(file_object& file, MPI_Offset& displacement, MPI_Datatype& etype,
                   MPI_Datatype& filetype, text_buffer datarep);
[[nodiscard]] std::int64_t file_get_type_extent(file_object& file, const type_object& type);
[[nodiscard]] std::int64_t file_get_byte_offset(file_object& file, std::int64_t offset);

void file_seek(file_object& file, std::int64_t offset, int whence);
void file_seek_shared(file_object& file, std::int64_t offset, int whence);
[[nodiscard]] std::int64_t file_get_position(const file_object& file);
[[nodiscard]] std::int64_t file_get_position_shared(const file_object& file);

} // namespace missive::mpi
