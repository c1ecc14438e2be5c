#pragma once

#include <atomic>
#include <cstddef>

// Two parties that each store and then load the other's flag both need a full fence, which costs
// a cache miss after a store to shared memory. Here the frequent side only restrains the compiler,
// and the rare side has the kernel fence it from outside (membarrier).

namespace missive {

/// Keeps data that different cores write apart. Two lines, since CPUs prefetch them in pairs.
inline constexpr std::size_t false_sharing_range = 128;

/// Set once the kernel has agreed to fence this process from outside.
extern std::atomic<bool> light_fences_enabled;

/// Asks the kernel for that. Takes microseconds in a process with one thread, else milliseconds.
void enable_light_fences() noexcept;

/// The frequent side: between its store and its load.
inline void light_fence() noexcept {
  if (light_fences_enabled.load(std::memory_order_relaxed)) [[likely]]
    std::atomic_signal_fence(std::memory_order_seq_cst);
  else
    std::atomic_thread_fence(std::memory_order_seq_cst);
}

/// The rare side, against threads of this process. Needs `light_fences_enabled`.
void fence_threads() noexcept;

/// The rare side, against other processes of the host.
void fence_processes() noexcept;

/// Tells the CPU that this is a polling loop.
inline void cpu_relax() noexcept {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

} // namespace missive
