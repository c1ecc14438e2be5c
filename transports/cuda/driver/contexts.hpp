#pragma once

#include "transports/cuda/driver/functions.hpp"

namespace missive::cuda {

/// Device memory of the context `handle`.
[[nodiscard]] place place_in(CUcontext handle) noexcept;

/// Pool and virtual-memory allocations belong to a device and to no context. Any context that the
/// program has on that device will do for them.
[[nodiscard]] place place_on_device(int ordinal) noexcept;

} // namespace missive::cuda
