#pragma once

#include "runtime/collectives/exchange.hpp"
#include "runtime/collectives/neighbourhood.hpp"
#include "runtime/collectives/task.hpp"
#include "runtime/device/script.hpp"
#include "transports/cuda/presence.hpp"

#include <array>
#include <concepts>

// A collective with data on a GPU runs in one of two ways. Either its algorithm writes a script,
// which is carried out where the data is, or the data is copied to the host and back around it.

namespace missive::collectives {

/// What a call reads and what it writes, or a block of each that isn't empty.
using operands = std::array<buffer, 2>;

[[nodiscard]] operands operands_of(const communicator& team, const barrier& call);
[[nodiscard]] operands operands_of(const communicator& team, const broadcast& call);
[[nodiscard]] operands operands_of(const communicator& team, const rooted_arguments& call);
[[nodiscard]] operands operands_of(const communicator& team, const allgather& call);
[[nodiscard]] operands operands_of(const communicator& team, const alltoall& call);
[[nodiscard]] operands operands_of(const communicator& team, const reduction_arguments& call);
[[nodiscard]] operands operands_of(const communicator& team, const reduce& call);
[[nodiscard]] operands operands_of(const communicator& team, const reduce_scatter& call);
[[nodiscard]] operands operands_of(const communicator& team, const exscan& call);
[[nodiscard]] operands operands_of(const communicator& team, const neighbour_trade& call);

[[nodiscard]] bool any_is_on_device(const operands& data) noexcept;

template <class Call>
[[nodiscard]] bool is_on_device(const communicator& team, const Call& call) {
  return !std::same_as<Call, barrier> && cuda::may_be_loaded() &&
         any_is_on_device(operands_of(team, call));
}

class device_call {
public:
  explicit device_call(exchange& self) noexcept : self_(self) {}

  /// Decides between the two ways. For the second, it points `call` at copies on the host, which
  /// `perform` fills. `must` is for a call that goes through the shared slots.
  template <class Call>
  [[nodiscard]] bool moves_to_host(Call& call, bool must) {
    const operands data = operands_of(self_.team(), call);
    steps_.work_on(data[0]);
    steps_.work_on(data[1]);
    if constexpr (std::derived_from<Call, reduction_arguments>) {
      must = must || !reduces_on_device(call.op, data);
      if (must)
        mirror(call, data);
    } else if constexpr (requires { mirror(call); }) {
      if (must)
        mirror(call);
    } else {
      must = false;
    }
    return must;
  }

  /// Has the exchange write the script from now on.
  void take_over() noexcept { self_.write_to(&steps_); }
  /// Carries out what the script has, and gives the exchange back to the host.
  task perform();
  /// Copies the result from the host to where the caller wants it.
  task write_back();

private:
  [[nodiscard]] static bool reduces_on_device(const reduction& op, const operands& data);
  void mirror(reduction_arguments& call, const operands& data);
  void mirror(allgather& call);
  void mirror(alltoall& call);

  /// Where the call is to read `data`.
  [[nodiscard]] const void* mirror_input(const array& data);
  /// Where it is to write `data`. `input`, if given, is what stands for it already.
  [[nodiscard]] void* mirror_output(const array& data, const void* input = nullptr);
  void mirror_result(blocks& all, bool is_in_place);

  exchange& self_;
  device::script steps_;
  buffer result_;
  buffer result_on_host_;
};

} // namespace missive::collectives
