#include "runtime/collectives/algorithms.hpp"
#include "runtime/collectives/reduction_steps.hpp"

#include <algorithm>

namespace missive::collectives {
namespace {

constexpr std::size_t segment_bytes = std::size_t{64} * 1024;

/// An inclusive scan of `input` over the ranks from `lowest` on.
using inclusive_scan = task (*)(exchange&, const reduction_arguments&, const void* input,
                                int lowest);

task doubling_from(exchange& self, const reduction_arguments& call, const void* input, int lowest) {
  const void* partial = input;
  int distance = 1;
  do {
    if (self.rank() + distance < self.size())
      self.send(self.rank() + distance, whole_of(call, partial));
    if (self.rank() - distance >= lowest)
      self.combine(self.rank() - distance, side::left, call.op, call.output, partial, call.count);
    else
      self.copy(whole_of(call, call.output), whole_of(call, partial));
    co_await self.settle();
    partial = call.output;
    distance *= 2;
  } while (distance < self.size() - lowest);
}

// A segment leaves for the next rank while the one after it arrives.
task chain_from(exchange& self, const reduction_arguments& call, const void* input, int lowest) {
  const reduction& op = call.op;
  const std::size_t stride = 1 + (segment_bytes / std::max<std::size_t>(op.type().size(), 1));
  for (std::size_t first = 0; first < call.count; first += stride) {
    const elements segment{first, std::min(stride, call.count - first)};
    if (self.rank() == lowest)
      self.copy(part_of(op, call.output, segment), part_of(op, input, segment));
    else
      self.combine(self.rank() - 1, side::left, op, element_at(op, call.output, first),
                   element_at(op, input, first), segment.count);
    co_await self.settle();
    if (self.rank() + 1 < self.size())
      self.send(self.rank() + 1, part_of(op, call.output, segment));
  }
  co_await self.settle();
}

/// Every input moves up one rank, which makes the exclusive scan an inclusive one without rank 0.
task shift_and_scan(exchange& self, const exscan& call, inclusive_scan scan_from) {
  const bool receives = self.rank() > 0;
  if (self.rank() + 1 < self.size()) {
    const buffer input = whole_of(call, call.input);
    const bool is_overwritten = receives && call.input == call.output;
    const buffer sent = is_overwritten ? make_buffer(self.spare(input.bytes), input.bytes) : input;
    self.copy(sent, input);
    self.send(self.rank() + 1, sent);
  }
  if (receives)
    self.receive(self.rank() - 1, whole_of(call, call.output));
  co_await self.settle();
  if (receives)
    co_await scan_from(self, call, call.output, 1);
}

} // namespace

task scan_by_doubling(exchange& self, const scan& call) {
  return doubling_from(self, call, call.input, 0);
}

task scan_by_chain(exchange& self, const scan& call) {
  return chain_from(self, call, call.input, 0);
}

task exscan_by_doubling(exchange& self, const exscan& call) {
  return shift_and_scan(self, call, doubling_from);
}

task exscan_by_chain(exchange& self, const exscan& call) {
  return shift_and_scan(self, call, chain_from);
}

} // namespace missive::collectives
