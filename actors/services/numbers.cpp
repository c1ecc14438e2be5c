#include "actors/services/numbers.hpp"

#include "actors/support.hpp"
#include "actors/wire/records.hpp"

#include <caf/actor_system_config.hpp>
#include <caf/make_type_erased_value.hpp>
#include <caf/message_builder.hpp>

#include <bit>

namespace missive::actors {
namespace {

template <class... T>
struct type_set {
  template <class Visitor>
  static void for_each(Visitor visit) {
    (visit(std::type_identity<T>{}), ...);
  }
};

using number_types =
    type_set<std::byte, char, signed char, unsigned char, short, unsigned short, int, unsigned,
             long, unsigned long, long long, unsigned long long, float, double>;

template <class T>
constexpr scalar kind_of() {
  if constexpr (std::is_same_v<T, std::byte>)
    return scalar::byte;
  else if constexpr (std::is_floating_point_v<T>)
    return sizeof(T) == 4 ? scalar::float32 : scalar::float64;
  else
    return static_cast<scalar>(
        static_cast<int>(std::is_signed_v<T> ? scalar::int8 : scalar::uint8) +
        std::countr_zero(sizeof(T)));
}

/// Unlike `add_message_type`, this compiles no streams and vectors of the type.
template <class T>
void add_type(caf::actor_system_config& config, const std::string& name) {
  config.type_names_by_rtti.emplace(typeid(T), name);
  config.value_factories_by_name.emplace(name, &caf::make_type_erased_value<T>);
  config.value_factories_by_rtti.emplace(typeid(T), &caf::make_type_erased_value<T>);
}

template <class T>
caf::message wrap_as(caf::atom_value label, const detail::shared_bytes& bytes, bool is_single) {
  const buffer<T> values(bytes);
  caf::message_builder result;
  result.append(label);
  return (is_single ? result.append(values[0]) : result.append(values)).move_to_message();
}

} // namespace

void add_number_types(caf::actor_system_config& config) {
  number_types::for_each([&]<class T>(std::type_identity<T>) {
    add_type<buffer<T>>(config, "buffer<" + name_of(typeid(T)) + ">");
    // CAF has its own name for a vector of characters.
    if constexpr (!std::is_same_v<T, char> && !std::is_same_v<T, std::byte>)
      add_type<std::vector<T>>(config, "std::vector<" + name_of(typeid(T)) + ">");
  });
}

std::optional<numbers> numbers::from(const caf::type_erased_tuple& content, std::size_t index) {
  std::optional<numbers> found;
  number_types::for_each([&]<class T>(std::type_identity<T>) {
    if (found)
      return;
    if (content.matches(index, caf::make_rtti_pair<buffer<T>>()))
      found = {kind_of<T>(), false, content.get_as<buffer<T>>(index).bytes(), wrap_as<T>};
    else if (content.matches(index, caf::make_rtti_pair<T>()))
      found = {kind_of<T>(), true,
               detail::shared_bytes({static_cast<const std::byte*>(content.get(index)), sizeof(T)}),
               wrap_as<T>};
  });
  return found;
}

} // namespace missive::actors
