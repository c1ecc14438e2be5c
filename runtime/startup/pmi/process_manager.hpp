#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <string_view>

namespace missive {

/// Another launcher than mpiexec, behind some version of the Process Management Interface.
/// Calls block, and throw if it refuses or goes away. One thread at a time may make them.
class process_manager {
public:
  virtual ~process_manager() = default;

  /// Publishes any bytes under a short `name` of letters. Others can get them after a `fence`.
  virtual void put(std::string_view name, std::string_view value) = 0;

  /// All ranks call it. It may return at once, and leave the waiting to `get`.
  virtual void fence() = 0;

  [[nodiscard]] virtual std::string get(int owner, std::string_view name) = 0;

  virtual void finalize() = 0;

  /// Asks the launcher to end the job. Any thread may call it at any time.
  virtual void abort(int status) noexcept = 0;

  int rank = 0;
  int size = 0;
  int app_number = 0;
  /// The process that started this host's ranks.
  pid_t host_launcher = 0;
};

/// These connect to the launcher that `PMI_FD`, `PMI_PORT` or `PMIX_NAMESPACE` names.
[[nodiscard]] std::unique_ptr<process_manager> connect_to_pmi_descriptor();
[[nodiscard]] std::unique_ptr<process_manager> connect_to_pmi_port();
[[nodiscard]] std::unique_ptr<process_manager> connect_to_pmix();

/// Whether `PMI_FD` is a socket that this process inherited, and hasn't used yet.
[[nodiscard]] bool has_pmi_descriptor();

} // namespace missive
