#include "actors/wire/signature.hpp"

#include "actors/support.hpp"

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

signature::signature(caf::actor_system& system, byte_view names) {
  const caf::uniform_type_info_map& types = system.types();
  for (std::string_view rest(reinterpret_cast<const char*>(names.data()), names.size());
       !rest.empty();) {
    const std::string name(rest.substr(0, rest.find('\0')));
    rest.remove_prefix(std::min(name.size() + 1, rest.size()));
    text += (text.empty() ? "" : ", ") + name;
    const caf::type_erased_value_ptr sample = types.make_value(name);
    if (!sample) {
      problem = failure(caf::sec::unknown_type,
                        "the type \"{0}\" is unknown here. Call "
                        "config.add_message_type<...>(\"{0}\") on every rank",
                        name);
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
