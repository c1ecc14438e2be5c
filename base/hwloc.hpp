#pragma once

#include <dlfcn.h>
#include <hwloc.h>

/// One of hwloc's functions, with the type that its header gives it. `open_hwloc` must succeed.
#define MISSIVE_HWLOC(name)                                                                        \
  reinterpret_cast<decltype(&hwloc_##name)>(::dlsym(missive::open_hwloc(), "hwloc_" #name))

namespace missive {

inline constexpr const char* hwloc_file = "libhwloc.so.15";

/// Null if it is missing. Most jobs never call this, and are spared loading it and its libraries.
[[nodiscard]] inline void* open_hwloc() noexcept {
  static void* const library = ::dlopen(hwloc_file, RTLD_LAZY | RTLD_LOCAL);
  return library;
}

} // namespace missive
