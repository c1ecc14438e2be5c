#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace missive {

/// Everything that a user can tune. The table in settings.cpp explains each member.
struct settings {
  std::int64_t eager_limit = 128 * 1024;
  std::int64_t unmatched_limit = 32 * 1024 * 1024;
  std::int64_t channel_bytes = 0;
  std::int64_t kernel_copy = 1;
  std::int64_t spin_microseconds = 1000;
  std::int64_t background_progress = 1;
  std::int64_t rdma_threshold = 128 * 1024;
  std::int64_t pinned_limit = 0;
  std::int64_t verbs_gid_index = -1;
};

struct setting {
  /// The environment variable that sets it.
  const char* name;
  std::int64_t settings::* value;
  std::int64_t minimum;
  std::int64_t maximum;
  std::string_view help;
};

[[nodiscard]] std::span<const setting> setting_table() noexcept;

/// The process's settings, read from the environment on first use; throws if one is malformed.
/// A rank copies them when it starts, so a later change doesn't reach it.
[[nodiscard]] settings& process_settings();

} // namespace missive
