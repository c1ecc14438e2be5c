#pragma once

#include "transports/cuda/driver/functions.hpp"

#include <array>

namespace missive::cuda {

/// Asks for several attributes at once. An address that the driver doesn't know leaves zeros.
template <CUpointer_attribute... Attributes, class... Values>
[[nodiscard]] CUresult query_pointer(const void* address, Values&... values) noexcept {
  std::array attributes{Attributes...};
  std::array<void*, sizeof...(Attributes)> results{&values...};
  return driver().cuPointerGetAttributes(attributes.size(), attributes.data(), results.data(),
                                         to_device_pointer(address));
}

} // namespace missive::cuda
