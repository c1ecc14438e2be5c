#pragma once

#include "runtime/collectives/collectives.hpp"
#include "runtime/files/storage.hpp"

#include <cstdint>
#include <span>

// How the ranks of a file share numbers and failures.

namespace missive::files {

/// The call that leaves in each of `numbers` the largest that any rank had there.
[[nodiscard]] collectives::allreduce largest_of(std::span<std::int64_t> numbers);

/// Collective: whether all ranks passed the same.
[[nodiscard]] bool is_same_on_all(communicator& team, std::int64_t value);

/// Collective: gives all ranks the bytes of rank 0.
void share_from_first(communicator& team, void* data, std::size_t bytes);

/// The `errno` of what `work` throws, or 0.
[[nodiscard]] int errno_of(function_ref<void()> work) noexcept;

/// Collective: runs `work`, and throws on all ranks if it failed on any. It failed to `action`.
void succeed_together(communicator& team, const storage& disk, std::string_view action,
                      function_ref<void()> work);

} // namespace missive::files
