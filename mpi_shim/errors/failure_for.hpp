#pragma once

#include "mpi_shim/core/failure.hpp"

namespace missive::mpi {

/// What the runtime or a body threw, for the handler of `scope` unless it names its own.
[[nodiscard, gnu::cold]] failure failure_for(const std::exception& caught, error_scope* scope);

} // namespace missive::mpi
