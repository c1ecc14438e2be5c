#pragma once

#include "actors/wire/records.hpp"

#include <caf/error.hpp>
#include <caf/expected.hpp>
#include <caf/rtti_pair.hpp>
#include <caf/type_erased_value.hpp>
#include <caf/type_nr.hpp>

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace missive::actors {

/// The size of each built-in type that travels as one number, by CAF's type number; else zero.
inline constexpr auto plain_sizes =
    []<class... T>(caf::detail::type_list<T...>) {
      std::array<std::uint8_t, caf::type_nrs> sizes{};
      ((sizes[caf::type_nr<T>::value] = sizeof(T)), ...);
      return sizes;
    }(caf::detail::type_list<caf::atom_value, bool, float, double, std::int8_t, std::uint8_t,
                             std::int16_t, std::uint16_t, std::int32_t, std::uint32_t, std::int64_t,
                             std::uint64_t>{});

/// Copies a number of one of `plain_sizes`, without a call.
inline void copy_plain(void* to, const void* from, std::size_t size) noexcept {
  if (size == 8)
    std::memcpy(to, from, 8);
  else if (size == 4)
    std::memcpy(to, from, 4);
  else
    std::memcpy(to, from, size == 2 ? 2 : 1);
}

/// The payload of the `signature` record for such a message, or which type has no name.
[[nodiscard]] caf::expected<std::string> name_types(caf::actor_system& system,
                                                    const caf::type_erased_tuple& content);

/// The same error for the messages and errors among the elements, which CAF would leave out.
[[nodiscard]] caf::error find_unnamed_type(caf::actor_system& system,
                                           const caf::type_erased_tuple& content,
                                           unsigned depth = 0);

[[nodiscard]] caf::error unknown_here(const std::string& type);

/// The types of a peer's message, as this rank knows them.
struct signature {
  struct element {
    caf::rtti_pair type;
    std::size_t plain_size;
    std::function<caf::type_erased_value_ptr()> make;
  };

  signature(caf::actor_system& system, byte_view names);

  std::vector<element> elements;
  std::uint32_t token = caf::make_type_token<>();
  /// What all elements take, if all are plain.
  std::optional<std::size_t> plain_size = 0;
  /// For errors: `(name, name)`.
  std::string text;
  /// Set if this rank doesn't know one of the types.
  caf::error problem;
};

} // namespace missive::actors
