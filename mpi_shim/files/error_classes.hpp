#pragma once

#include "base/error.hpp"

#include <optional>

namespace missive::mpi {

/// None unless it is one of the errors of runtime/files.
[[nodiscard]] std::optional<int> class_of_file_error(const error& thrown) noexcept;

} // namespace missive::mpi
