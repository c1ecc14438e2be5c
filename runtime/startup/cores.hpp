#pragma once

#include <sys/types.h>

#include <bitset>
#include <cstddef>
#include <span>

namespace missive {

/// Logical CPUs by the kernel's numbers, laid out as its masks are. Linux supports up to 8192.
using cpu_mask = std::bitset<8192>;

/// Where a process may run (0 is the calling thread); empty if the kernel won't say.
[[nodiscard]] cpu_mask affinity_of(pid_t process) noexcept;

/// Confines the calling thread to `cpus`. Safe between `vfork` and `exec`.
bool set_affinity(const cpu_mask& cpus) noexcept;

/// Moves the calling thread to the `turn`th of its CPUs, counting round, without binding it there.
void move_to_cpu(std::size_t turn) noexcept;

/// Whether ranks with these affinities, sharing `quota` CPUs' worth of time, must take turns.
[[nodiscard]] bool is_crowded(std::span<const cpu_mask> ranks, double quota);

} // namespace missive
