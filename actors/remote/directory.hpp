#pragma once

#include "actors/wire/records.hpp"

#include <caf/proxy_registry.hpp>
#include <caf/scoped_execution_unit.hpp>

#include <map>
#include <mutex>
#include <optional>
#include <unordered_map>

namespace missive::actors {

class engine;

/// Actors that every rank has, such as its agent, also answer to an id from here on.
inline constexpr caf::actor_id first_alias = caf::actor_id{1} << 63;

/// CAF's name for a rank of the job.
[[nodiscard]] caf::node_id make_node(const engine& home, int rank);

/// The proxies of other ranks' actors, and this rank's actors that others know of. Both live until
/// the actor ends. A rank watches an actor before it sends it anything. Any thread may call it.
class directory final : caf::proxy_registry::backend {
public:
  explicit directory(engine& home);

  /// What serialisers need to save and load handles.
  [[nodiscard]] caf::execution_unit& context() noexcept { return context_; }

  /// None for a node of another job.
  [[nodiscard]] std::optional<int> rank_of(const caf::node_id& node) const noexcept;

  /// Null if it has ended.
  [[nodiscard]] caf::strong_actor_ptr find_local(caf::actor_id id) const;
  /// Made if there is none. Messages through a proxy of this rank's own actor have back-pressure.
  [[nodiscard]] caf::strong_actor_ptr proxy_for(int rank, caf::actor_id id);
  /// Null if there is none.
  [[nodiscard]] caf::strong_actor_ptr existing_proxy(int rank, caf::actor_id id) const;
  /// The actor itself or its proxy; null for `invalid_actor_id`.
  [[nodiscard]] caf::strong_actor_ptr find(int rank, caf::actor_id id);

  /// Keeps a local actor that another rank is about to hear of, so that it can learn why the actor
  /// ended, however soon. Takes no lock of the actor's.
  void expect_watcher(const caf::strong_actor_ptr& actor);
  /// The same if a message's element is a handle.
  void expect_watcher(const caf::type_erased_tuple& content, std::size_t index);

  void on_watch(int rank, caf::actor_id id);
  void on_down(int rank, byte_view payload);
  /// Ends the proxies of a rank's actors.
  void on_death(int rank) { proxies_.erase(nodes_[static_cast<std::size_t>(rank)]); }

  /// Ends all the actors and proxies. No worker may be running.
  void close();

private:
  caf::strong_actor_ptr make_proxy(caf::node_id node, caf::actor_id id) override;
  void set_last_hop(caf::node_id* /*node*/) override {}
  void tell_down(int rank, caf::actor_id id, const caf::error& reason);

  engine& engine_;
  std::vector<caf::node_id> nodes_;
  caf::proxy_registry proxies_;
  caf::scoped_execution_unit context_;

  std::mutex mutex_;
  std::unordered_map<caf::actor_id, caf::strong_actor_ptr> exported_;
  /// Why the youngest of those ended, for ranks that ask late.
  std::map<caf::actor_id, caf::error> reasons_;
};

} // namespace missive::actors
