#pragma once

#include <caf/mailbox_element.hpp>
#include <caf/monitorable_actor.hpp>

namespace missive::actors {

class engine;

/// An actor with no mailbox: whoever sends it a message handles it, perhaps several threads at
/// once. So it answers even while every worker is in a long handler.
class service : public caf::monitorable_actor {
protected:
  service(caf::actor_config& config, engine& home) : monitorable_actor(config), engine_(home) {}

  void answer(const caf::mailbox_element& question, caf::message content) {
    if (question.sender)
      question.sender->enqueue(ctrl(), question.mid.response_id(), std::move(content), nullptr);
  }

  engine& engine_;
};

} // namespace missive::actors
