#pragma once

#include <string>
#include <string_view>

namespace missive {

/// Speaks version 1 of the Process Management Interface: one line of `key=value` words each way.
/// Calls block, and throw if the launcher refuses or goes away.
class pmi_client {
public:
  /// Greets the launcher on `socket`, which stays the caller's.
  explicit pmi_client(int socket);

  [[nodiscard]] int app_number();

  /// Publishes a value, which other ranks can get after the next barrier. Neither may hold a space.
  void put(std::string_view key, std::string_view value);
  void barrier();
  [[nodiscard]] std::string get(std::string_view key);

  void finalize();

  /// Asks the launcher to end the job. Any thread may call it.
  void abort(int status) const noexcept;

private:
  [[nodiscard]] bool send_line(std::string line) const noexcept;
  [[nodiscard]] std::string receive_line() const;
  /// Sends `cmd=<request>`, checks that `cmd=<reply>` comes back, and returns its `field`, if any.
  std::string ask(std::string_view request, std::string_view reply, std::string_view field = {});

  int socket_;
  std::string store_;
};

} // namespace missive
