#pragma once

#include "runtime/startup/pmi/process_manager.hpp"

#include <initializer_list>
#include <map>
#include <utility>

namespace missive {

/// Speaks PMI-1 (lines of `key=value` words) or PMI-2 (a length, then `key=value;` parts).
class pmi_client final : public process_manager {
public:
  /// Never closes `socket`: a launcher takes that for the rank's death.
  explicit pmi_client(int socket) noexcept : socket_(socket) {}

  /// Learns `rank` and `size` from a launcher that was reached through its port.
  void introduce(int id);

  /// Opens the conversation in `version`, or in the other one if the launcher has only that.
  void greet(int version);

  void put(std::string_view name, std::string_view value) override;
  void fence() override;
  [[nodiscard]] std::string get(int owner, std::string_view name) override;
  void finalize() override;
  void abort(int status) noexcept override;

private:
  using request = std::initializer_list<std::pair<std::string_view, std::string_view>>;

  struct reply {
    std::string text;
    std::map<std::string, std::string, std::less<>> fields;

    [[nodiscard]] std::string_view field(std::string_view key) const;
    [[nodiscard]] bool failed() const;
  };

  [[nodiscard]] bool send(std::string_view command, request words) const noexcept;
  void read_more();
  [[nodiscard]] std::string take_message();
  [[nodiscard]] reply receive();
  [[nodiscard]] reply exchange(std::string_view command, request words);
  /// Throws unless the reply is a success, and the command `answer`: by default, PMI-2's.
  reply ask(std::string_view command, request words = {}, std::string_view answer = {});
  [[nodiscard]] std::string get_piece(const std::string& key);

  int socket_;
  bool second_version_ = false;
  std::string unread_;
  /// The name of the job's key-value store.
  std::string store_;
  /// How many characters of a value go under one key.
  std::size_t piece_size_ = 1000;
};

} // namespace missive
