#include "base/settings.hpp"

#include "base/error.hpp"

#include <array>
#include <charconv>
#include <cstdlib>

namespace missive {
namespace {

constexpr std::int64_t mebibyte = std::int64_t{1} << 20;

constexpr std::array table{
    setting{"MISSIVE_EAGER_LIMIT", &settings::eager_limit, 0, 64 * mebibyte,
            "Largest message, in bytes, that is sent before its receive is known to be posted."},
    setting{"MISSIVE_UNMATCHED_LIMIT", &settings::unmatched_limit, 0, 65536 * mebibyte,
            "Bytes of unreceived messages that a shard holds before their senders must wait."},
    setting{"MISSIVE_CHANNEL_BYTES", &settings::channel_bytes, 0, 64 * mebibyte,
            "Bytes of shared memory for each direction of a pair of ranks; 0 chooses by job size."},
    setting{"MISSIVE_KERNEL_COPY", &settings::kernel_copy, 0, 1,
            "Whether the kernel may copy large messages straight between processes."},
    setting{"MISSIVE_SPIN_MICROSECONDS", &settings::spin_microseconds, 0, 1'000'000'000,
            "How long a waiting thread polls before it sleeps."},
    setting{"MISSIVE_BACKGROUND_PROGRESS", &settings::background_progress, 0, 1,
            "Whether a helper thread moves messages while the program computes."},
    setting{"MISSIVE_RDMA_THRESHOLD", &settings::rdma_threshold, 0, 65536 * mebibyte,
            "Smallest message, in bytes, that an RDMA device reads from the sender's own buffer."},
    setting{"MISSIVE_PINNED_LIMIT", &settings::pinned_limit, 0, 1'048'576 * mebibyte,
            "Bytes that a rank may pin for an RDMA device, if less than `ulimit -l`; 0 for that."},
    setting{"MISSIVE_VERBS_GID_INDEX", &settings::verbs_gid_index, -1, 255,
            "The entry of an RDMA port's GID table to send from; -1 chooses the best."},
};

std::int64_t parse(const setting& entry, std::string_view text) {
  std::int64_t value = 0;
  const auto [end, status] = std::from_chars(text.begin(), text.end(), value);
  if (status != std::errc{} || end != text.end() || value < entry.minimum || value > entry.maximum)
    fail(errc::invalid_argument, "{} is \"{}\", but must be a whole number from {} to {}",
         entry.name, text, entry.minimum, entry.maximum);
  return value;
}

settings read_environment() {
  settings result;
  for (const setting& entry : table)
    if (const char* text = std::getenv(entry.name); text != nullptr && *text != '\0')
      result.*entry.value = parse(entry, text);
  return result;
}

} // namespace

std::span<const setting> setting_table() noexcept {
  return table;
}

settings& process_settings() {
  static settings instance = read_environment();
  return instance;
}

} // namespace missive
