#pragma once

#include <missive/actors/atoms.hpp>
#include <missive/actors/buffer.hpp>

#include <caf/actor.hpp>
#include <caf/actor_system.hpp>
#include <caf/expected.hpp>
#include <caf/make_message.hpp>

#include <chrono>
#include <memory>
#include <stdexcept>
#include <string>

namespace missive {
class communicator;
}

namespace missive::actors {

class engine;

inline constexpr int any_rank = -1;
inline constexpr int any_tag = -1;

/// The value, or a `std::runtime_error` with the error's text. CAF's own `value()` doesn't check.
template <class T>
[[nodiscard]] T value_or_throw(caf::expected<T> result) {
  if (!result)
    throw std::runtime_error(to_string(result.error()));
  return std::move(*result);
}

/// This process as a rank of its job, with the CAF actor system that runs here. Any thread may
/// call it. A mistake in the arguments throws `std::runtime_error`; what depends on another rank
/// comes back as a `caf::error`.
class job {
public:
  /// Joins the job that `mpiexec` started, or makes one of this process alone, and runs actors on
  /// `threads` new threads.
  explicit job(int threads = 1);
  /// `config` names the types and actors that cross ranks, and must outlive the job.
  explicit job(caf::actor_system_config& config, int threads = 1);
  /// Runs on a communicator of the runtime instead of the process's world.
  job(communicator& world, caf::actor_system_config& config, int threads = 1);
  job(const job&) = delete;
  job& operator=(const job&) = delete;
  /// Waits for quiescence, then ends the actors that are left. If an exception is passing, it
  /// doesn't wait, and the process's exit ends the whole job.
  ~job();

  /// The job of an actor's `system()`.
  [[nodiscard]] static job& of(caf::actor_system& system);

  [[nodiscard]] int rank() const noexcept;
  [[nodiscard]] int size() const noexcept;
  [[nodiscard]] caf::actor_system& system() const noexcept;

  /// Where an actor runs.
  template <class Handle>
  [[nodiscard]] int rank_of(const Handle& actor) const {
    return rank_of_erased(caf::actor_cast<caf::actor_addr>(actor));
  }

  /// Spawns a function-based actor here. `system().spawn` has the other forms.
  template <class Function, class... Arguments>
  auto spawn(Function function, Arguments&&... arguments) {
    return system().spawn(std::move(function), std::forward<Arguments>(arguments)...);
  }

  /// Spawns on `rank` what its config added with `add_actor_type(type, ...)`.
  template <class Handle = caf::actor, class... Arguments>
  [[nodiscard]] caf::expected<Handle> spawn_on(int rank, const std::string& type,
                                               Arguments&&... arguments) {
    return as<Handle>(spawn_erased(rank, type,
                                   caf::make_message(std::forward<Arguments>(arguments)...),
                                   system().message_types<Handle>()));
  }

  /// Gives an actor a name in the whole job, until it ends. Fails if the name is taken.
  template <class Handle>
  caf::error publish(const std::string& name, const Handle& actor) {
    return publish_erased(name, caf::actor_cast<caf::strong_actor_ptr>(actor),
                          system().message_types<Handle>());
  }

  /// Finds a published actor, and waits up to `patience` for one that isn't there yet.
  template <class Handle = caf::actor>
  [[nodiscard]] caf::expected<Handle>
  lookup(const std::string& name, std::chrono::milliseconds patience = std::chrono::seconds(5)) {
    return as<Handle>(lookup_erased(name, patience, system().message_types<Handle>()));
  }

  /// Returns when no message is on its way and no actor has work, on any rank. Every rank calls
  /// it, from one thread that is not running a handler.
  void wait_for_quiescence();

  /// The actor that runs the collectives of atoms.hpp. Every rank asks for the same ones in the
  /// same order.
  [[nodiscard]] caf::actor collectives() const;

  /// An actor that sends each message, a number, a string or a buffer, to an `MPI_Recv` of `rank`
  /// in `MPI_COMM_WORLD`.
  [[nodiscard]] caf::actor mpi_destination(int rank, int tag);

  /// From now on, and until `receiver` ends, sends it `(mpi_atom, source, tag, buffer<T>)` for
  /// each message of `MPI_COMM_WORLD` that matches.
  template <class T, class Handle>
  void forward_from_mpi(const Handle& receiver, int tag, int source = any_rank) {
    forward_erased(caf::actor_cast<caf::strong_actor_ptr>(receiver), tag, source, sizeof(T),
                   [](int from, int label, detail::shared_bytes data) {
                     return caf::make_message(mpi_atom::value, from, label,
                                              buffer<T>(std::move(data)));
                   });
  }

  /// The implementation, whose headers are not installed.
  [[nodiscard]] engine& internals() const noexcept { return *engine_; }

private:
  using interface = caf::actor_system::mpi;
  using found_actor = caf::expected<caf::strong_actor_ptr>;

  template <class Handle>
  static caf::expected<Handle> as(found_actor found) {
    if (!found)
      return std::move(found.error());
    return caf::actor_cast<Handle>(std::move(*found));
  }

  [[nodiscard]] int rank_of_erased(const caf::actor_addr& actor) const;
  found_actor spawn_erased(int rank, const std::string& type, caf::message arguments,
                           const interface& wanted);
  caf::error publish_erased(const std::string& name, caf::strong_actor_ptr actor,
                            const interface& offered);
  found_actor lookup_erased(const std::string& name, std::chrono::milliseconds patience,
                            const interface& wanted);
  void forward_erased(caf::strong_actor_ptr receiver, int tag, int source, std::size_t width,
                      caf::message (*wrap)(int, int, detail::shared_bytes));

  class membership;

  std::unique_ptr<membership> membership_;
  std::unique_ptr<caf::actor_system_config> default_config_;
  std::unique_ptr<engine> engine_;
};

} // namespace missive::actors
