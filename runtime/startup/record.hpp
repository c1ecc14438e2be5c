#pragma once

// How start-up messages hold numbers, texts and lists: the same on every kind of host.
// One function `fields(archive, value)` lists a type's members, for both writing and reading.

#include "runtime/startup/job.hpp"

#include <concepts>
#include <limits>
#include <map>
#include <optional>
#include <type_traits>
#include <utility>

namespace missive {

class record_writer {
public:
  template <class... Values>
  void operator()(const Values&... values) {
    (write(values), ...);
  }

  std::string bytes;

private:
  void write_number(std::uint64_t number);

  template <class Value>
  void write(const Value& value) {
    if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
      write_number(static_cast<std::uint64_t>(value));
    } else if constexpr (std::same_as<Value, std::string>) {
      write_number(value.size());
      bytes += value;
    } else if constexpr (requires { value.has_value(); }) {
      write(value.has_value());
      if (value)
        write(*value);
    } else if constexpr (requires { value.first; }) {
      (*this)(value.first, value.second);
    } else if constexpr (requires { value.begin(); }) {
      write_number(value.size());
      for (const auto& element : value)
        write(element);
    } else if constexpr (std::same_as<Value, host_map>) {
      (*this)(value.pattern(), value.size());
    } else {
      fields(*this, const_cast<Value&>(value));
    }
  }
};

/// Throws on bytes that no writer made. No number is negative.
class record_reader {
public:
  explicit record_reader(std::string_view bytes) noexcept : rest_(bytes) {}

  template <class... Values>
  void operator()(Values&... values) {
    (read(values), ...);
  }

  /// Throws unless `condition` holds.
  static void require(bool condition);

  [[nodiscard]] bool at_end() const noexcept { return rest_.empty(); }

private:
  std::uint64_t read_number(std::uint64_t most);
  /// Every element takes a byte at least, which bounds what a false count can allocate.
  std::size_t read_count();

  void read(std::string& text);
  void read(job_secret& secret);
  void read(host_map& hosts);

  template <class Element>
  void read(std::vector<Element>& list) {
    for (std::size_t count = read_count(); count > 0; --count)
      read(list.emplace_back());
  }

  template <class Value>
  void read(std::optional<Value>& value) {
    if (read_number(1) == 1)
      read(value.emplace());
  }

  template <class Key, class Value>
  void read(std::map<Key, Value>& table) {
    for (std::size_t count = read_count(); count > 0; --count) {
      Key key{};
      read(key);
      read(table[key]);
    }
  }

  template <class Value>
  void read(Value& value) {
    if constexpr (std::is_enum_v<Value>)
      value = static_cast<Value>(read_number(UINT8_MAX));
    else if constexpr (std::is_integral_v<Value>)
      value = static_cast<Value>(read_number(std::numeric_limits<Value>::max()));
    else
      fields(*this, value);
  }

  std::string_view rest_;
};

template <class... Values>
[[nodiscard]] std::string encode(const Values&... values) {
  record_writer writer;
  writer(values...);
  return std::move(writer.bytes);
}

template <class... Values>
void decode(std::string_view bytes, Values&... values) {
  record_reader reader(bytes);
  reader(values...);
  record_reader::require(reader.at_end());
}

void fields(auto& archive, host_run& run) {
  archive(run.host, run.ranks);
}

void fields(auto& archive, job_origin& origin) {
  archive(origin.port, origin.family);
}

void fields(auto& archive, job_layout& layout) {
  archive(layout.id, layout.secret, layout.hosts, layout.host_names, layout.any_host_crowded,
          layout.universe_size, layout.has_spare_hosts, layout.origin, layout.outlives_ranks);
  record_reader::require(std::cmp_equal(layout.host_names.size(), layout.hosts.host_count()));
}

} // namespace missive
