#pragma once

#include "mpi_shim/core/handle_table.hpp"

#include <optional>
#include <string>
#include <vector>

namespace missive::mpi {

struct info_entry {
  std::string key;
  std::string value;
};

struct info_object : object {
  using handle_type = MPI_Info;
  static constexpr handle_kind kind = handle_kind::info;
  static constexpr handle_description description{"an info object", "MPI_INFO_NULL", MPI_ERR_INFO};
  static MPI_Info null() noexcept { return MPI_INFO_NULL; }
  static info_object* make_predefined(MPI_Info handle);

  explicit info_object(std::vector<info_entry> initial = {}) noexcept
      : entries(std::move(initial)) {}

  [[nodiscard]] std::optional<std::string> find(std::string_view key);

  std::mutex lock;
  /// In the order that the keys were first set.
  std::vector<info_entry> entries;
};

/// An info argument that may be `MPI_INFO_NULL`.
struct hints {
  [[nodiscard]] std::optional<std::string> find(std::string_view key) const {
    return given != nullptr ? given->find(key) : std::nullopt;
  }

  info_object* given = nullptr;
};

[[nodiscard]] hints to_hints(argument<MPI_Info> info);

[[nodiscard]] MPI_Info info_create();
[[nodiscard]] MPI_Info info_create_env(std::span<char*> arguments);
[[nodiscard]] MPI_Info info_dup(info_object& info);
void info_set(info_object& info, std::string_view key, std::string_view value);
void info_delete(info_object& info, std::string_view key);
/// `value` has room for `length` characters and a terminator.
[[nodiscard]] bool info_get(info_object& info, std::string_view key, std::int64_t length,
                            text_buffer value);
[[nodiscard]] bool info_get_string(info_object& info, std::string_view key, int& capacity,
                                   char* value);
[[nodiscard]] bool info_get_valuelen(info_object& info, std::string_view key, int& length);
[[nodiscard]] int info_get_nkeys(info_object& info);
void info_get_nthkey(info_object& info, int position, text_buffer key);

} // namespace missive::mpi
