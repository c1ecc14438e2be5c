#include "base/settings.hpp"

#include "base/error.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>

namespace missive {
namespace {

constexpr std::int64_t mebibyte = std::int64_t{1} << 20;

constexpr std::array table{
    setting{"MISSIVE_EAGER_LIMIT", &settings::eager_limit, 0, highest_eager_limit,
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
    setting{"MISSIVE_CUDA", &settings::cuda, 0, 1,
            "Whether buffers may be in GPU memory. 0 spares a CUDA program the look at each one."},
    setting{
        "MISSIVE_CUDA_DEFAULT_STREAM", &settings::cuda_default_stream, 0, 1,
        "Whether a GPU buffer is left alone until the work on the default stream has finished."},
    setting{"MISSIVE_CUDA_IPC", &settings::cuda_ipc, 0, 1,
            "Whether ranks of one host may copy straight from each other's GPU memory."},
    setting{"MISSIVE_CUDA_IPC_CACHE", &settings::cuda_ipc_cache, 0, 65536,
            "How many GPU allocations of other ranks stay mapped for the next message."},
    setting{"MISSIVE_CUDA_RDMA", &settings::cuda_rdma, 0, 1,
            "Whether an RDMA device may read and write GPU memory itself."},
    setting{"MISSIVE_CUDA_CACHE_BYTES", &settings::cuda_cache_bytes, 0, 65536 * mebibyte,
            "Bytes of unused pinned memory, and again of GPU memory, that a context keeps."},
    setting{"MISSIVE_TRACE_EVENTS", &settings::trace_events, 0, 1'000'000'000,
            "How many events of each rank `mpiexec --trace` records."},
    setting{"MISSIVE_NETWORK_TIMEOUT", &settings::network_timeout, 3, 86'400,
            "Seconds for which another host may be unreachable before the job ends."},
    setting{"MISSIVE_CONNECT_TIMEOUT", &settings::connect_timeout, 1, 31'536'000,
            "Seconds for which MPI_Comm_connect waits to be accepted."},
    setting{"MISSIVE_CHECK", &settings::check, 0, 1,
            "Whether ranks compare their calls' arguments, as `mpiexec --check` has them do."},
    setting{"MISSIVE_BACKTRACE", &settings::backtrace, 0, 1,
            "Whether a rank that crashes prints a backtrace."},
};

constexpr std::array list_table{
    list_setting{"MISSIVE_TRANSPORTS", &settings::transports,
                 "Which of shm, tcp and verbs may carry messages; by default, all that work."},
    list_setting{"MISSIVE_INTERFACES", &settings::interfaces,
                 "The interfaces or addresses on which a job of several hosts listens."},
    list_setting{"MISSIVE_VERBS_DEVICES", &settings::verbs_devices,
                 "The RDMA devices that a rank may choose from; by default, all."},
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
  for (const list_setting& entry : list_table)
    if (const char* text = std::getenv(entry.name))
      result.*entry.value = text;
  return result;
}

} // namespace

std::span<const setting> setting_table() noexcept {
  return table;
}

std::span<const list_setting> list_setting_table() noexcept {
  return list_table;
}

std::vector<std::string_view> split_list(std::string_view list) {
  std::vector<std::string_view> words;
  for (std::size_t start = 0; (start = list.find_first_not_of(", ", start)) != list.npos;) {
    words.push_back(list.substr(start, list.find_first_of(", ", start) - start));
    start += words.back().size();
  }
  return words;
}

bool list_contains(std::string_view list, std::string_view word) {
  return std::ranges::count(split_list(list), word) != 0;
}

bool settings::allows_transport(std::string_view name) const {
  return transports.empty() || list_contains(transports, name);
}

settings& process_settings() {
  static settings instance = read_environment();
  return instance;
}

} // namespace missive
