#pragma once

#include <atomic>
#include <cstdint>

namespace missive {
class instance;
class rank_actor;
} // namespace missive

namespace missive::mpi {

enum class lifetime : std::uint8_t { before_init, running, finalized };

struct process_state {
  /// Any thread may read it at any time. `MPI_Init` sets the other members first.
  std::atomic<lifetime> stage = lifetime::before_init;
  instance* runtime = nullptr;
  rank_actor* actor = nullptr;
  int thread_level = 0;
};

inline constinit process_state process;

[[nodiscard]] inline lifetime current_stage() noexcept {
  return process.stage.load(std::memory_order_acquire);
}

[[noreturn, gnu::cold]] void reject_not_running();

inline void require_running() {
  if (current_stage() != lifetime::running) [[unlikely]]
    reject_not_running();
}

/// The one `T` of the process: made on first use, so loading the library costs nothing, and never
/// destroyed, since programs call MPI from their own static destructors.
template <class T>
[[nodiscard]] T& process_wide() {
  static T* const value = new T;
  return *value;
}

} // namespace missive::mpi
