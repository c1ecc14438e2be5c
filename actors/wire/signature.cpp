#include "actors/wire/signature.hpp"

#include "actors/wire/codec.hpp"

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>

namespace missive::actors {

caf::expected<std::string> name_types(caf::actor_system& system,
                                      const caf::type_erased_tuple& content) {
  std::string names;
  for (std::size_t index = 0; index < content.size(); ++index) {
    const caf::rtti_pair type = content.type(index);
    const std::string& name = system.types().portable_name(type);
    if (name == system.types().default_type_name())
      return failure(caf::sec::unknown_type,
                     "the type {0} can't leave its rank: it has no name. Call "
                     "config.add_message_type<{0}>(name) on every rank",
                     name_of(*type.second));
    names.append(name).push_back('\0');
  }
  return names;
}

caf::error find_unnamed_type(caf::actor_system& system, const caf::type_erased_tuple& content,
                             unsigned depth) {
  // The serialiser reports what lies deeper.
  for (std::size_t index = 0; depth <= deepest_message && index < content.size(); ++index) {
    const caf::message* inner = nullptr;
    if (const std::uint16_t type = content.type_nr(index);
        type == caf::type_nr<caf::message>::value)
      inner = &content.get_as<caf::message>(index);
    else if (type == caf::type_nr<caf::error>::value && content.get_as<caf::error>(index))
      inner = &content.get_as<caf::error>(index).context();
    if (inner == nullptr)
      continue;
    if (auto names = name_types(system, *inner); !names)
      return std::move(names.error());
    if (caf::error problem = find_unnamed_type(system, *inner, depth + 1))
      return problem;
  }
  return {};
}

caf::error unknown_here(const std::string& type) {
  return failure(
      caf::sec::unknown_type,
      "the type \"{0}\" is unknown here. Call config.add_message_type<...>(\"{0}\") on every rank",
      type);
}

signature::signature(caf::actor_system& system, byte_view names) {
  const caf::uniform_type_info_map& types = system.types();
  for (std::string_view rest(reinterpret_cast<const char*>(names.data()), names.size());
       !rest.empty();) {
    const std::string name(rest.substr(0, rest.find('\0')));
    rest.remove_prefix(std::min(name.size() + 1, rest.size()));
    text += (text.empty() ? "" : ", ") + name;
    const caf::type_erased_value_ptr sample = types.make_value(name);
    if (!sample) {
      problem = unknown_here(name);
      continue;
    }
    const std::uint16_t number = sample->type_nr();
    element& added = elements.emplace_back(element{sample->type(), plain_sizes[number], {}});
    if (number != 0)
      added.make = [&types, number] { return types.make_value(number); };
    else
      added.make = system.config().value_factories_by_name.at(name);
    token = caf::add_to_type_token(token, number);
    if (plain_size && added.plain_size != 0)
      *plain_size += added.plain_size;
    else
      plain_size.reset();
  }
  text = '(' + text + ')';
}

} // namespace missive::actors
