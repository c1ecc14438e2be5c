#include "actors/remote/directory.hpp"

#include "actors/engine.hpp"
#include "actors/remote/proxy.hpp"
#include "actors/wire/codec.hpp"
#include "actors/wire/signature.hpp"

#include <caf/actor_registry.hpp>

namespace missive::actors {
namespace {

using node_data = caf::node_id::default_data;

constexpr std::size_t reasons_kept = 4096;

} // namespace

// The host stands for the job and the process for the rank. Neither may be zero.
caf::node_id make_node(const engine& home, int rank) {
  node_data::host_id_type job{};
  const context_id context = home.frames->identity().context;
  std::memcpy(job.data(), &context, sizeof context);
  job.back() = 1;
  return caf::make_node_id(static_cast<std::uint32_t>(rank) + 1, job);
}

directory::directory(engine& home)
    : engine_(home), proxies_(*home.system, *this), context_(home.system.get()) {
  context_.proxy_registry_ptr(&proxies_);
  for (int rank = 0; rank < home.size; ++rank)
    nodes_.push_back(rank == home.rank ? home.system->node() : make_node(home, rank));
}

std::optional<int> directory::rank_of(const caf::node_id& node) const noexcept {
  if (!node || node->implementation_id() != node_data::class_id)
    return std::nullopt;
  const std::uint32_t rank = static_cast<const node_data&>(*node).process_id() - 1;
  if (rank >= nodes_.size() || nodes_[rank] != node)
    return std::nullopt;
  return static_cast<int>(rank);
}

caf::strong_actor_ptr directory::find_local(caf::actor_id id) const {
  return engine_.system->registry().get(id);
}

caf::strong_actor_ptr directory::proxy_for(int rank, caf::actor_id id) {
  return proxies_.get_or_put(nodes_.at(static_cast<std::size_t>(rank)), id);
}

caf::strong_actor_ptr directory::existing_proxy(int rank, caf::actor_id id) const {
  return proxies_.get(nodes_.at(static_cast<std::size_t>(rank)), id);
}

caf::strong_actor_ptr directory::find(int rank, caf::actor_id id) {
  if (id == caf::invalid_actor_id)
    return nullptr;
  return rank == engine_.rank ? find_local(id) : proxy_for(rank, id);
}

caf::strong_actor_ptr directory::make_proxy(caf::node_id node, caf::actor_id id) {
  const std::optional<int> rank = rank_of(node);
  if (!rank)
    return nullptr;
  engine_.outgoing.post(*rank, record_kind::watch, bytes_of(id));
  caf::actor_config config;
  auto made = caf::make_actor<proxy, caf::strong_actor_ptr>(
      id, std::move(node), engine_.system.get(), config, engine_, *rank);
  if (engine_.losses.has_died(*rank))
    proxy::of(made).kill_proxy(nullptr, caf::exit_reason::remote_link_unreachable);
  return made;
}

void directory::expect_watcher(const caf::strong_actor_ptr& actor) {
  if (!actor || actor->node() != engine_.system->node())
    return;
  const std::scoped_lock lock(mutex_);
  if (!reasons_.contains(actor->id()))
    exported_.try_emplace(actor->id(), actor);
}

void directory::expect_watcher(const caf::type_erased_tuple& content, std::size_t index) {
  const std::uint16_t type = content.type_nr(index);
  if (type == caf::type_nr<caf::actor>::value)
    expect_watcher(caf::actor_cast<caf::strong_actor_ptr>(content.get_as<caf::actor>(index)));
  else if (type == caf::type_nr<caf::strong_actor_ptr>::value)
    expect_watcher(content.get_as<caf::strong_actor_ptr>(index));
}

void directory::on_watch(int rank, caf::actor_id id) {
  // CAF's registry has those that were serialised inside other values, and the aliases.
  caf::strong_actor_ptr actor = find_local(id);
  caf::error reason = caf::exit_reason::unknown;
  {
    const std::scoped_lock lock(mutex_);
    if (actor)
      exported_.try_emplace(id, actor);
    else if (const auto kept = exported_.find(id); kept != exported_.end())
      actor = kept->second;
    else if (const auto ended = reasons_.find(id); ended != reasons_.end())
      reason = ended->second;
  }
  if (!actor)
    return tell_down(rank, id, reason);
  engine_.system->registry().put(id, actor);
  actor->get()->attach_functor([this, rank, id](const caf::error& why) {
    {
      // Either may hold the last handle of an actor, which must not end under the lock.
      decltype(exported_)::node_type released;
      decltype(reasons_)::node_type forgotten;
      const std::scoped_lock lock(mutex_);
      released = exported_.extract(id);
      if (reasons_.size() >= reasons_kept)
        forgotten = reasons_.extract(reasons_.begin());
      reasons_.try_emplace(id, why);
    }
    tell_down(rank, id, why);
  });
}

void directory::tell_down(int rank, caf::actor_id id, const caf::error& reason) {
  if (engine_.workers.is_stopping())
    return;
  writer sink(context_, nullptr);
  caf::error copy = reason;
  if ((reason && !name_types(*engine_.system, reason.context())) ||
      sink.run([&] { return sink(id, copy); }))
    // Its context can't travel, but a description can.
    return tell_down(rank, id,
                     {reason.code(), reason.category(),
                      caf::make_message(to_string(reason.context()).substr(0, largest_payload))});
  engine_.outgoing.post(rank, record_kind::down, sink.bytes());
}

void directory::on_down(int rank, byte_view payload) {
  const auto id = take<caf::actor_id>(payload);
  reader source(context_, payload);
  caf::error reason;
  if (caf::error problem = source.run([&] { return source(reason); }))
    reason = std::move(problem);
  proxies_.erase(nodes_[static_cast<std::size_t>(rank)], id, std::move(reason));
}

void directory::close() {
  decltype(exported_) actors;
  {
    const std::scoped_lock lock(mutex_);
    actors.swap(exported_);
  }
  for (const auto& [id, actor] : actors)
    retire(*actor->get());
  proxies_.clear();
  decltype(reasons_) reasons;
  const std::scoped_lock lock(mutex_);
  reasons.swap(reasons_);
}

} // namespace missive::actors
