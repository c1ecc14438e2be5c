#include "mpi_shim/fortran/library/callbacks.hpp"

#include <array>
#include <cstdint>
#include <map>
#include <mutex>

// By their exported names, so that these are the addresses that the program has for them.
[[gnu::visibility("default")]] void null_conversion() asm("mpi_conversion_fn_null_");
[[gnu::visibility("default")]] void large_null_conversion() asm("mpi_conversion_fn_null_c_");

namespace missive::fortran {

closure* keep(const closure& wanted) {
  static std::mutex lock;
  static auto& all = *new std::map<std::array<std::intptr_t, 4>, closure>;
  const auto number = [&](int slot) {
    return reinterpret_cast<std::intptr_t>(wanted.procedures[slot]);
  };
  const std::lock_guard guard(lock);
  return &all.try_emplace({number(0), number(1), number(2), wanted.extra_state}, wanted)
              .first->second;
}

bool is_null_conversion(procedure function) noexcept {
  return function == null_conversion || function == large_null_conversion;
}

} // namespace missive::fortran
