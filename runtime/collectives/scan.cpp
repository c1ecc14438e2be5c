#include "runtime/collectives/algorithms.hpp"
#include "runtime/collectives/reduction_steps.hpp"

#include <algorithm>
#include <utility>

namespace missive::collectives {
namespace {

constexpr std::size_t segment_bytes = std::size_t{64} * 1024;

std::size_t segment_length(const reduction& op) {
  return 1 + (segment_bytes / std::max<std::size_t>(op.type().size(), 1));
}

/// An inclusive scan of `input` over the ranks from `lowest` on.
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

} // namespace

task scan_by_doubling(exchange& self, const scan& call) {
  return doubling_from(self, call, call.input, 0);
}

// Every input moves up one rank, which makes the exclusive scan an inclusive one without rank 0.
task exscan_by_doubling(exchange& self, const exscan& call) {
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
    co_await doubling_from(self, call, call.output, 1);
}

// A segment leaves for the next rank while the one after it arrives.
task scan_by_chain(exchange& self, const scan& call) {
  const reduction& op = call.op;
  const std::size_t stride = segment_length(op);
  for (std::size_t first = 0; first < call.count; first += stride) {
    const elements segment{first, std::min(stride, call.count - first)};
    if (self.rank() == 0)
      self.copy(part_of(op, call.output, segment), part_of(op, call.input, segment));
    else
      self.combine(self.rank() - 1, side::left, op, element_at(op, call.output, first),
                   element_at(op, call.input, first), segment.count);
    co_await self.settle();
    if (self.rank() + 1 < self.size())
      self.send(self.rank() + 1, part_of(op, call.output, segment));
  }
  co_await self.settle();
}

task exscan_by_chain(exchange& self, const exscan& call) {
  const reduction& op = call.op;
  const std::size_t stride = std::min(segment_length(op), call.count);
  const bool receives = self.rank() > 0;
  const bool sends = self.rank() + 1 < self.size();
  std::byte* const inclusive = receives && sends ? self.scratch(op.type(), stride) : nullptr;
  for (std::size_t first = 0; first < call.count; first += stride) {
    const elements segment{first, std::min(stride, call.count - first)};
    buffer sent = part_of(op, call.input, segment);
    if (inclusive != nullptr) {
      // In place, the result overwrites the input.
      const buffer own = std::exchange(sent, part_of(op, inclusive, {0, segment.count}));
      self.copy(sent, own);
    }
    if (receives) {
      self.receive(self.rank() - 1, part_of(op, call.output, segment));
      co_await self.settle();
    }
    if (inclusive != nullptr)
      self.apply(op, inclusive, element_at(op, call.output, first), inclusive, segment.count);
    if (sends)
      self.send(self.rank() + 1, sent);
    co_await self.settle();
  }
}

} // namespace missive::collectives
