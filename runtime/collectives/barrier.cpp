#include "runtime/collectives/algorithms.hpp"

namespace missive::collectives {

task barrier_by_dissemination(exchange& self, const barrier& /*call*/) {
  for (int distance = 1; distance < self.size(); distance *= 2) {
    self.send_signal(self.above(distance));
    self.receive_signal(self.below(distance));
    co_await self.settle();
  }
}

} // namespace missive::collectives
