#pragma once

#include "base/function_ref.hpp"

#include <chrono>
#include <thread>

namespace missive::test {

/// A network takes its time, so this repeats `attempt` until it succeeds, or for very long.
inline bool eventually(function_ref<bool()> attempt) {
  const auto start = std::chrono::steady_clock::now();
  const auto deadline = start + std::chrono::seconds(20);
  while (!attempt()) {
    if (std::chrono::steady_clock::now() > deadline)
      return false;
    if (std::chrono::steady_clock::now() - start > std::chrono::milliseconds(1))
      std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  return true;
}

} // namespace missive::test
