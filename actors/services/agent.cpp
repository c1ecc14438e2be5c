#include "actors/services/agent.hpp"

#include "actors/engine.hpp"
#include "actors/services/service.hpp"

#include <caf/actor_registry.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/scoped_actor.hpp>

namespace missive::actors {
namespace {

using namespace std::chrono_literals;
using caf::sec;
using found_actor = caf::expected<caf::strong_actor_ptr>;

constexpr caf::actor_id agent_alias = first_alias;
// The name's keeper may hear of its last owner's end a little after the new owner did.
constexpr auto patience_for_taken_name = 50ms;
constexpr auto longest_pause = 16ms;

std::string describe(const interface& messages) {
  std::string text;
  for (const std::string& each : messages)
    text += (text.empty() ? "" : ", ") + each;
  return messages.empty() ? "caf::actor" : "caf::typed_actor<" + text + ">";
}

/// Every question is `(atom, name, interface, message)`, and every answer a handle or an error.
class agent final : public service {
public:
  agent(caf::actor_config& config, engine& home) : service(config, home) {}

  void enqueue(caf::mailbox_element_ptr question, caf::execution_unit* /*host*/) override {
    const caf::type_erased_tuple& content = question->content();
    if (!content.match_elements<caf::atom_value, std::string, interface, caf::message>())
      return;
    const auto what = content.get_as<caf::atom_value>(0);
    const auto& name = content.get_as<std::string>(1);
    const auto& messages = content.get_as<interface>(2);
    const auto& rest = content.get_as<caf::message>(3);
    found_actor result = what == caf::spawn_atom::value ? spawn(name, messages, rest)
                         : what == caf::publish_atom::value
                             ? publish(name, messages, rest.get_as<caf::strong_actor_ptr>(0))
                             : look_up(name, messages);
    answer(*question, result ? caf::make_message(std::move(*result))
                             : caf::make_message(std::move(result.error())));
  }

private:
  struct entry {
    caf::strong_actor_ptr actor;
    interface messages;
  };

  found_actor spawn(const std::string& type, const interface& wanted, caf::message arguments) try {
    const auto& factories = home_system().config().actor_factories;
    const auto factory = factories.find(type);
    if (factory == factories.end())
      return failure(sec::unknown_type,
                     "rank {0} has no actor type \"{1}\". Call config.add_actor_type(\"{1}\", ...) "
                     "there",
                     engine_.rank, type);
    caf::actor_config config(home_system().dummy_execution_unit());
    auto [actor, offered] = factory->second(config, arguments);
    if (!actor)
      return failure(sec::cannot_spawn_actor_from_arguments,
                     "the actor type \"{}\" doesn't take the arguments {}. Its parameters must "
                     "have exactly their types, and not be references",
                     type, to_string(arguments));
    return checked(type, {std::move(actor), std::move(offered)}, wanted);
  } catch (const std::exception& problem) {
    return failure(sec::runtime_error, "spawning \"{}\" threw: {}", type, problem.what());
  }

  found_actor publish(const std::string& name, const interface& offered,
                      const caf::strong_actor_ptr& actor) {
    if (!actor)
      return failure(sec::cannot_publish_invalid_actor, "the actor for \"{}\" has ended", name);
    {
      const std::scoped_lock lock(mutex_);
      if (!names_.try_emplace(name, entry{actor, offered}).second)
        return failure(sec::cannot_open_port, "the name \"{}\" is taken", name);
    }
    actor->get()->attach_functor([this, name, alive = caf::strong_actor_ptr(ctrl())] {
      decltype(names_)::node_type released;
      const std::scoped_lock lock(mutex_);
      released = names_.extract(name);
    });
    engine_.known->expect_watcher(actor);
    return actor;
  }

  found_actor look_up(const std::string& name, const interface& wanted) {
    const std::scoped_lock lock(mutex_);
    const auto found = names_.find(name);
    if (found == names_.end())
      return failure(sec::remote_lookup_failed, "no actor is published as \"{}\"", name);
    return checked(name, found->second, wanted);
  }

  found_actor checked(const std::string& name, const entry& found, const interface& wanted) {
    if (home_system().assignable(found.messages, wanted))
      return found.actor;
    return failure(sec::unexpected_actor_messaging_interface, "\"{}\" is a {}, not a {}", name,
                   describe(found.messages), describe(wanted));
  }

  std::mutex mutex_;
  std::unordered_map<std::string, entry> names_;
};

found_actor ask(engine& home, int rank, caf::atom_value what, const std::string& name,
                const interface& messages, caf::message rest) {
  if (never_stall::applies() || home.workers.is_stopping())
    return failure(sec::runtime_error,
                   "cannot wait for rank {} about \"{}\" while the job ends, or while this thread "
                   "constructs an actor or a message for another rank",
                   rank, name);
  found_actor result = caf::strong_actor_ptr{};
  const caf::scoped_actor self(*home.system, true);
  self->request(caf::actor_cast<caf::actor>(home.known->find(rank, agent_alias)), caf::infinite,
                what, name, messages, std::move(rest))
      .receive([&](caf::strong_actor_ptr& actor) { result = std::move(actor); },
               [&](caf::error& problem) { result = std::move(problem); });
  return result;
}

/// Asks the name's keeper again for as long as it answers `transient`.
found_actor ask_keeper(engine& home, caf::atom_value what, const std::string& name,
                       const interface& messages, const caf::message& rest, sec transient,
                       std::chrono::milliseconds patience) {
  const auto keeper = static_cast<int>(std::hash<std::string>{}(name) % home.size);
  const auto start = std::chrono::steady_clock::now();
  for (std::chrono::microseconds pause = 50us;; pause = std::min(2 * pause, longest_pause + 0us)) {
    found_actor result = ask(home, keeper, what, name, messages, rest);
    const auto waited = std::chrono::steady_clock::now() - start;
    if (result || result.error() != transient ||
        std::chrono::duration_cast<std::chrono::milliseconds>(waited) >= patience)
      return result;
    std::this_thread::sleep_for(pause);
  }
}

} // namespace

caf::actor make_agent(engine& home) {
  caf::actor made = home.make_service<agent>();
  home.system->registry().put(agent_alias, made);
  return made;
}

found_actor spawn_through_agent(engine& home, int rank, const std::string& type,
                                caf::message arguments, const interface& wanted) {
  return ask(home, rank, caf::spawn_atom::value, type, wanted, std::move(arguments));
}

caf::error publish_name(engine& home, const std::string& name, caf::strong_actor_ptr actor,
                        const interface& offered) {
  found_actor result =
      ask_keeper(home, caf::publish_atom::value, name, offered, caf::make_message(std::move(actor)),
                 sec::cannot_open_port, patience_for_taken_name);
  return result ? caf::error{} : std::move(result.error());
}

found_actor look_up_name(engine& home, const std::string& name, std::chrono::milliseconds patience,
                         const interface& wanted) {
  return ask_keeper(home, caf::get_atom::value, name, wanted, {}, sec::remote_lookup_failed,
                    patience);
}

} // namespace missive::actors
