#pragma once

// A window's life, and its memory.

#include "mpi_shim/windows/window_object.hpp"

namespace missive::mpi {

[[nodiscard]] std::int64_t to_unit(integer_argument unit);
[[nodiscard]] void* to_window_base(argument<void*> base, std::int64_t size);

[[nodiscard]] MPI_Win win_create(void* base, std::int64_t size, std::int64_t unit, hints wishes,
                                 comm_object& comm);
[[nodiscard]] MPI_Win win_allocate(flavor kind, std::int64_t size, std::int64_t unit, hints wishes,
                                   comm_object& comm, void*& base);
[[nodiscard]] MPI_Win win_create_dynamic(hints wishes, comm_object& comm);
void win_free(const owned<window_object>& win);

void win_attach(window_object& win, void* base, std::int64_t size);
void win_detach(window_object& win, const void* base);
void win_shared_query(const window_object& win, int rank, MPI_Aint& size, integer_ref unit,
                      void*& base);

} // namespace missive::mpi
