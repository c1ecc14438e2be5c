#pragma once

#include <sys/types.h>

#include <cstdint>
#include <span>
#include <string>

namespace missive::diagnostics {

/// What the kernel says of this process, apart from its threads that sleep in the runtime.
struct thread_census {
  /// Leaves out `sleepers`, the calling thread, and those that only wait for the network or for
  /// mpiexec's notices.
  [[nodiscard]] static thread_census take(std::span<const pid_t> sleepers);

  /// One computes, reads a disk, or waits for the user's input.
  bool any_is_active = false;
  /// What might yet make the process act. Empty if each thread waits, with no time limit, for
  /// another thread of this process.
  std::string doubt;
  /// Without a doubt, this changes whenever one of them has run.
  std::uint64_t fingerprint = 0;
};

} // namespace missive::diagnostics
