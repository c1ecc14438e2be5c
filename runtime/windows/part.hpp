#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace missive::windows {

/// Why this rank may access one target, apart from epochs that cover all of them.
enum class hold : std::uint8_t {
  none,
  /// A thread is getting the lock that `lock_all` put off.
  acquiring,
  /// The target has posted.
  started,
  shared,
  exclusive,
  /// The program promised that no lock conflicts, so none was taken.
  unchecked,
};

/// What a rank knows of one rank's share of a window.
struct part {
  /// In this process if it `is_mapped`, and otherwise in its owner's.
  std::byte* base = nullptr;
  /// A dynamic window is all of its owner's address space.
  std::uint64_t bytes = 0;
  /// The bytes that a displacement counts.
  std::int64_t unit = 1;
  /// Its owner's number for the window.
  std::uint32_t number = 0;
  bool is_mapped = false;
  /// Whether the kernel may copy from and to it: it is a neighbour's, fixed, and on the host.
  bool admits_kernel = false;
  /// Whether the kernel is better than orders right now.
  std::atomic<bool> prefers_kernel = false;
  std::atomic<hold> held = hold::none;
};

static_assert(sizeof(part) == 32, "every rank has one for every rank of every window");

} // namespace missive::windows
