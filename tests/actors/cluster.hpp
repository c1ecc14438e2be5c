#pragma once

#include "tests/support/catch.hpp"
#include "tests/support/local_job.hpp"

#include <missive/actors.hpp>

#include <deque>
#include <future>

namespace missive::test {

using namespace std::chrono_literals;
using actors::job;
using actors::value_or_throw;
using Catch::Matchers::Contains;

/// Long enough for a loaded machine, and reached only by a test that fails.
inline constexpr auto patience = 20s;

struct cluster_options {
  int ranks = 2;
  int threads = 1;
  carrier transport = carrier::shared_memory;
  std::uint64_t seed = 1;
  std::function<void(caf::actor_system_config&, int rank)> configure = [](auto&, int) {};
};

/// The actor systems of all ranks of a job, in this process.
class cluster {
public:
  explicit cluster(const cluster_options& options = {})
      : ranks_({.ranks = options.ranks,
                .transport = options.transport,
                .seed = options.seed,
                .tuning = {}}) {
    for (int rank = 0; rank < options.ranks; ++rank) {
      options.configure(configs_.emplace_back(), rank);
      jobs_.push_back(std::make_unique<job>(ranks_.world(rank), configs_.back(), options.threads));
    }
  }

  ~cluster() {
    // While this thread holds a system's logger, that system would be kept, and its leaks hidden.
    caf::logger::set_current_actor_system(nullptr);
    if (std::uncaught_exceptions() == 0)
      ranks_.run([&](communicator& world) { jobs_[world.rank()].reset(); });
  }

  [[nodiscard]] job& operator[](int rank) const { return *jobs_.at(rank); }

  /// Runs `body` for each rank, in a thread of its own.
  void on_all(const std::function<void(job&)>& body) const {
    ranks_.run([&](communicator& world) { body(*jobs_[world.rank()]); });
  }

  void settle() const {
    on_all([](job& each) { each.wait_for_quiescence(); });
  }

  /// The handle that rank `user` has for an actor of rank `owner`.
  template <class Handle>
  [[nodiscard]] Handle share(int owner, const Handle& actor, int user) {
    const std::string name = "shared " + std::to_string(++names_);
    REQUIRE_FALSE((*this)[owner].publish(name, actor));
    return value_or_throw((*this)[user].lookup<Handle>(name));
  }

  /// Spawns on rank 1, and returns rank 0's handle.
  template <class Function, class... Arguments>
  [[nodiscard]] auto spawn_remote(Function function, Arguments... arguments) {
    return share(1, (*this)[1].spawn(function, arguments...), 0);
  }

private:
  local_job ranks_;
  std::deque<caf::actor_system_config> configs_;
  std::vector<std::unique_ptr<job>> jobs_;
  int names_ = 0;
};

/// Answers every message with itself.
inline caf::behavior mirror(caf::event_based_actor* self) {
  self->set_default_handler(caf::reflect);
  return {[](caf::ok_atom) {}};
}

/// The whole answer to a request, which may be one `caf::error`.
inline caf::message ask(job& asker, const caf::actor& receiver, const caf::message& question) {
  auto answer = std::make_shared<std::promise<caf::message>>();
  const caf::actor agent = asker.spawn([=](caf::event_based_actor* self) {
    self->request(receiver, patience, question)
        .then([=] { answer->set_value({}); },
              [=](const caf::error& problem) {
                // That is how CAF reports an answer that no handler matches.
                answer->set_value(problem == caf::sec::unexpected_response
                                      ? problem.context()
                                      : caf::make_message(problem));
              });
  });
  return answer->get_future().get();
}

template <class... T>
caf::message ask(job& asker, const caf::actor& receiver, T... values) {
  return ask(asker, receiver, static_cast<const caf::message&>(caf::make_message(values...)));
}

/// The one value of an answer.
template <class T>
T only(const caf::message& answer) {
  if (!answer.match_elements<T>())
    throw std::runtime_error("unexpected answer: " + to_string(answer));
  return answer.get_as<T>(0);
}

inline std::string error_text(const caf::message& answer) {
  return to_string(only<caf::error>(answer));
}

template <class T>
T await(std::promise<T>& promised) {
  std::future<T> result = promised.get_future();
  if (result.wait_for(patience) != std::future_status::ready)
    throw std::runtime_error("waited in vain");
  return result.get();
}

inline void await(const std::function<bool()>& condition) {
  for (const auto deadline = std::chrono::steady_clock::now() + patience; !condition();) {
    if (std::chrono::steady_clock::now() > deadline)
      throw std::runtime_error("waited in vain");
    std::this_thread::sleep_for(200us);
  }
}

} // namespace missive::test
