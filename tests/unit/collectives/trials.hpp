#pragma once

#include "base/function_ref.hpp"
#include "runtime/collectives/driver.hpp"
#include "tests/unit/collectives/model.hpp"

#include <functional>

// Runs random collective calls in every form, and compares all memory with what it should hold.

namespace missive::test {

/// One rank's share of a call.
struct part {
  memory input;
  memory output;
  memory expected;
  /// Makes the call. The datatypes and lists that it passes are gone when it returns.
  std::function<collectives::operation_ptr(part&, collectives::form, communicator&)> launch;
};

/// What a call is drawn for.
struct occasion {
  random_bits& random;
  int ranks;
  int root;
  bool in_place;
  /// The items in a block, or the most in one where blocks vary.
  std::size_t count;
};

/// Each rank's part.
using trial = std::vector<part>;

/// Tries `draw`'s calls on 1 to 9 ranks, at every root, in place and not, and in all three forms,
/// with many under way at once. Then some on more ranks than a window of peers holds.
void check_trials(function_ref<trial(const occasion&)> draw);

/// `collectives::launch` with the given algorithm, or with the best if that is null.
template <class Call, class Arguments>
collectives::operation_ptr launch_with(collectives::algorithm<Arguments> chosen,
                                       collectives::form how, communicator& team,
                                       const Call& call) {
  if (chosen == nullptr)
    return collectives::launch(how, team, call);
  if (how != collectives::form::blocking)
    return std::make_unique<collectives::operation_for<Arguments>>(team, how, call, chosen);
  collectives::run_blocking(team, [&](collectives::exchange& self) { return chosen(self, call); });
  return nullptr;
}

} // namespace missive::test
