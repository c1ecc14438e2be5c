#pragma once

// What a program can ask about a window.

#include "mpi_shim/windows/window_object.hpp"

namespace missive::mpi {

/// The hints of a new window.
[[nodiscard]] std::vector<info_entry> first_settings(hints wishes);
void win_set_info(window_object& win, hints wishes);
[[nodiscard]] MPI_Info win_get_info(window_object& win);

[[nodiscard]] MPI_Group win_get_group(const window_object& win);
[[nodiscard]] bool win_get_attr(window_object& win, argument<int> keyval, void*& value);

} // namespace missive::mpi
