#include "runtime/collectives/device_call.hpp"

#include "runtime/device/region.hpp"

namespace missive::collectives {
namespace {

/// Below this, one copy to the host and one back take less than the copies of each step would.
constexpr std::size_t least_reduced_on_device = 128 << 10;

buffer sample_of(const array& data) {
  return data ? data.data() : buffer{};
}

buffer sample_of(const blocks& data, int size) {
  for (int rank = 0; data && rank < size; ++rank)
    if (const buffer block = data(rank); block.bytes != 0)
      return block;
  return {};
}

operands arrays_of(const reduction_arguments& call, std::size_t read, std::size_t written) {
  return {make_buffer(call.input, read, call.op.type()),
          make_buffer(call.output, written, call.op.type())};
}

array whole_of(const blocks& regular, int size) {
  return {regular.address, regular.count * static_cast<std::size_t>(size), regular.type};
}

} // namespace

operands operands_of(const communicator& /*team*/, const barrier& /*call*/) {
  return {};
}

operands operands_of(const communicator& /*team*/, const broadcast& call) {
  return {sample_of(call.data), {}};
}

operands operands_of(const communicator& team, const rooted_arguments& call) {
  return {sample_of(call.own), sample_of(call.all, team.addressed()->size())};
}

operands operands_of(const communicator& team, const allgather& call) {
  return {sample_of(call.own), sample_of(call.all, team.addressed()->size())};
}

operands operands_of(const communicator& team, const alltoall& call) {
  return {sample_of(call.outgoing, team.addressed()->size()),
          sample_of(call.incoming, team.addressed()->size())};
}

operands operands_of(const communicator& /*team*/, const reduction_arguments& call) {
  return arrays_of(call, call.count, call.count);
}

operands operands_of(const communicator& team, const reduce& call) {
  const bool is_root = call.root == (team.is_inter() ? root_here : team.rank());
  return arrays_of(call, call.root >= 0 ? call.count : 0, is_root ? call.count : 0);
}

operands operands_of(const communicator& team, const reduce_scatter& call) {
  return arrays_of(call, call.count_before(team.size()), call.count_of(team.rank()));
}

operands operands_of(const communicator& team, const exscan& call) {
  return arrays_of(call, call.count, team.rank() == 0 ? 0 : call.count);
}

operands operands_of(const communicator& /*team*/, const neighbour_trade& call) {
  return {call.common ? call.common.data() : sample_of(call.sent, call.around->out_degree()),
          sample_of(call.received, call.around->in_degree())};
}

bool any_is_on_device(const operands& data) noexcept {
  return device::holds(data[0]) || device::holds(data[1]);
}

task device_call::perform() {
  take_over();
  co_await self_.settle();
  self_.write_to(nullptr);
}

task device_call::write_back() {
  steps_.copy(result_, result_on_host_);
  return perform();
}

bool device_call::reduces_on_device(const reduction& op, const operands& data) {
  const device::region input(data[0]);
  return data[0].bytes >= least_reduced_on_device && device::can_reduce(op, input) &&
         (data[1].bytes == 0 || input.is_beside(device::region(data[1])));
}

const void* device_call::mirror_input(const array& data) {
  if (!device::holds(data.data()))
    return data.address;
  const std::byte* const on_host = self_.scratch(*data.type, data.count);
  steps_.copy(make_buffer(on_host, data.count, *data.type), data.data());
  return on_host;
}

void* device_call::mirror_output(const array& data, const void* input) {
  const void* address = input != nullptr ? input : data.address;
  if (device::holds(data.data())) {
    address = input != nullptr ? input : self_.scratch(*data.type, data.count);
    result_ = data.data();
    result_on_host_ = make_buffer(address, data.count, *data.type);
  }
  return const_cast<void*>(address);
}

void device_call::mirror(reduction_arguments& call, const operands& data) {
  const datatype& type = call.op.type();
  const bool is_in_place = call.input == call.output;
  call.input = mirror_input({call.input, data[0].bytes / type.size(), &type});
  call.output = mirror_output({call.output, data[1].bytes / type.size(), &type},
                              is_in_place ? call.input : nullptr);
}

void device_call::mirror_result(blocks& all, bool is_in_place) {
  const array whole = whole_of(all, self_.size());
  all.address = mirror_output(whole, is_in_place ? mirror_input(whole) : nullptr);
}

void device_call::mirror(allgather& call) {
  if (call.own)
    call.own.address = mirror_input(call.own);
  mirror_result(call.all, !call.own);
}

void device_call::mirror(alltoall& call) {
  if (call.outgoing)
    call.outgoing.address = mirror_input(whole_of(call.outgoing, self_.size()));
  mirror_result(call.incoming, !call.outgoing);
}

} // namespace missive::collectives
