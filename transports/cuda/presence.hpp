#pragma once

#include <atomic>

// A program that hasn't loaded the CUDA driver has no GPU memory. It may load the driver at any
// time, though, so every call has to ask, and asking must cost next to nothing.

namespace missive::cuda {

/// The word that is null for as long as the driver is known not to be loaded.
extern std::atomic<const std::atomic<void*>*> watched_word;

/// False only if no pointer of the process can be a GPU's.
[[nodiscard]] inline bool may_be_loaded() noexcept {
  return watched_word.load(std::memory_order_acquire)->load(std::memory_order_relaxed) != nullptr;
}

/// The handle of the driver if the program has loaded it, or else null. Never loads it.
[[nodiscard]] void* loaded_driver() noexcept;

} // namespace missive::cuda
