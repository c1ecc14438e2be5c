#pragma once

#include "runtime/communicators/communicator.hpp"
#include "runtime/dynamic/introductions.hpp"

#include <string_view>

// Numbers that processes work out alike without a common parent, whatever they call each other.

namespace missive {

[[nodiscard]] std::uint64_t mix_name(std::uint64_t digest, const process_name& name) noexcept;
[[nodiscard]] std::uint64_t mix_text(std::uint64_t digest, std::string_view text) noexcept;
[[nodiscard]] std::uint64_t digest_of_names(const group& members);

/// How often this process has called it with `key`, this call included. Any thread may call it.
[[nodiscard]] std::uint64_t count_use_in_process(std::uint64_t key);

/// A home for a communicator that has no parent to take one from.
[[nodiscard]] inline unsigned shard_of(context_id context) noexcept {
  return static_cast<unsigned>(context / 2 % shard_count);
}

/// Only within a job do all members know each other's hosts and memory alike.
[[nodiscard]] bool is_of_one_job(const communicator& team);

} // namespace missive
