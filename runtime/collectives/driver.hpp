#pragma once

#include "base/function_ref.hpp"
#include "runtime/collectives/algorithms.hpp"
#include "runtime/collectives/shared_slots.hpp"

#include <array>
#include <vector>

// Runs an algorithm in each of the three forms.

namespace missive::collectives {

/// Throws the outcome of a blocking call.
[[noreturn]] void fail_collective(errc outcome);

/// Runs `start` to its end in the calling thread.
void run_blocking(communicator& team, function_ref<task(exchange&)> start);

/// Keeps what a call's arguments refer to, and points them at its copies.
class argument_keeper {
public:
  void keep(const datatype* type);
  void keep(integers& list, int size);
  void keep(blocks& data, int size);

private:
  // Only mixed blocks bring more than two datatypes.
  std::array<datatype_ref, 2> first_types_;
  std::vector<datatype_ref> further_types_;
  scratch_list lists_;
};

/// Runs an algorithm as far as it gets, and leaves the rest to the progress loop.
class suspendable_operation : public operation, public pooled, private continuation {
public:
  void start() noexcept final;

protected:
  suspendable_operation(communicator& team, form how);

  using continuation::runs_user_code;

private:
  virtual task start_algorithm(exchange& self) = 0;

  [[nodiscard]] bool holds() const noexcept final {
    return exchange_.is_over(*exchange_.paused().goal);
  }
  void arm() const noexcept final { exchange_.paused().goal->arm(); }
  [[nodiscard]] wait_subject subject() const noexcept final { return exchange_.subject(); }
  void resume() noexcept final;

  void suspend(bool may_park) noexcept;
  void unpark_next() noexcept;

  template <class Step>
  [[nodiscard]] bool advance(Step step, bool may_park) noexcept;

  ref<communicator> team_;
  call_series starts_;
  exchange exchange_;
  task algorithm_;
};

template <class Call>
class operation_for final : public suspendable_operation {
public:
  operation_for(communicator& team, form how, const Call& call, algorithm<Call> chosen)
      : suspendable_operation(team, how), call_(call), chosen_(chosen) {
    if constexpr (requires { call.data; })
      keeper_.keep(call.data.type);
    if constexpr (requires { call.all; }) {
      keeper_.keep(call.own.type);
      keeper_.keep(call_.all, team.addressed()->size());
    }
    if constexpr (requires { call.incoming; }) {
      keeper_.keep(call_.outgoing, team.addressed()->size());
      keeper_.keep(call_.incoming, team.addressed()->size());
    }
    if constexpr (requires { call.around; }) {
      keeper_.keep(call.common.type);
      keeper_.keep(call_.sent, call.around->out_degree());
      keeper_.keep(call_.received, call.around->in_degree());
    }
    if constexpr (requires { call.op; }) {
      keeper_.keep(&call.op.type());
      runs_user_code = call.op.is_user_defined();
    }
    if constexpr (requires { call.counts; })
      keeper_.keep(call_.counts, team.size());
    if (how == form::nonblocking)
      start();
  }

private:
  task start_algorithm(exchange& self) override { return chosen_(self, call_); }

  Call call_;
  algorithm<Call> chosen_;
  argument_keeper keeper_;
};

} // namespace missive::collectives
