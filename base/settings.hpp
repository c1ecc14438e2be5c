#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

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
  std::int64_t cuda = 1;
  std::int64_t cuda_default_stream = 1;
  std::int64_t cuda_ipc = 1;
  std::int64_t cuda_ipc_cache = 64;
  std::int64_t cuda_rdma = 1;
  std::int64_t cuda_cache_bytes = 256 * 1024 * 1024;
  std::int64_t network_timeout = 20;
  std::int64_t connect_timeout = 60;
  std::int64_t check = 0;
  std::int64_t backtrace = 1;
  std::int64_t trace_events = 1'000'000;
  std::string transports{};
  std::string interfaces{};
  std::string verbs_devices{};

  [[nodiscard]] bool allows_transport(std::string_view name) const;
};

/// The most that `eager_limit` may be, on any rank.
inline constexpr std::int64_t highest_eager_limit = 64 << 20;

struct setting {
  /// The environment variable that sets it.
  const char* name;
  std::int64_t settings::* value;
  std::int64_t minimum;
  std::int64_t maximum;
  std::string_view help;
};

/// One whose value is words with commas between them.
struct list_setting {
  const char* name;
  std::string settings::* value;
  std::string_view help;
};

[[nodiscard]] std::span<const setting> setting_table() noexcept;
[[nodiscard]] std::span<const list_setting> list_setting_table() noexcept;

/// The words of such a value, without the spaces around them.
[[nodiscard]] std::vector<std::string_view> split_list(std::string_view list);
[[nodiscard]] bool list_contains(std::string_view list, std::string_view word);

/// The process's settings, read from the environment on first use; throws if one is malformed.
/// A rank copies them when it starts, so a later change doesn't reach it.
[[nodiscard]] settings& process_settings();

} // namespace missive
