#include "runtime/device/operations.hpp"

#include "runtime/device/host_array.hpp"
#include "runtime/device/kernels.hpp"
#include "runtime/device/pipeline.hpp"

#include <algorithm>

namespace missive::device {
namespace {

kernels::reduce kernel_for(const reduction& op) noexcept {
  return {nullptr, nullptr, nullptr, 0, op.type().uniform_element()->value, op.built_in()};
}

task reduce_on_host(job& user, reduction_step step) {
  const host_array left(step.op.type(), step.count);
  const host_array right(step.op.type(), step.count);
  const auto on_host = [&](const host_array& array) {
    return region(step.array_at(array.base()), {});
  };
  co_await copy(user, on_host(left), region(step.array_at(step.left)));
  co_await copy(user, on_host(right), region(step.array_at(step.right)));
  try {
    if (!user.has_failed())
      step.op.apply(right.base(), left.base(), right.base(), step.count);
  } catch (...) {
    user.fail(errc::invalid_operation);
  }
  co_await copy(user, region(step.array_at(step.out)), on_host(right));
}

} // namespace

task copy(job& user, region to, region from) {
  const std::size_t bytes = std::min(to.data.bytes, from.data.bytes);
  if (bytes == 0 || !user.check(to.place.failure) || !user.check(from.place.failure) ||
      user.has_failed())
    co_return;
  if (!to.place.is_device && !from.place.is_device) {
    missive::copy(to.data, from.data);
    co_return;
  }
  lane queue(user, to.place.is_device ? to.place.owner : from.place.owner);
  if (to.is_flat() && from.is_flat() && to.place.owner != nullptr && from.place.owner != nullptr) {
    queue.copy(to.data.base, from.data.base, bytes);
    co_await queue.drain();
    co_return;
  }

  lease between;
  if (to.is_beside(from) && to.has_kernels() &&
      (to.is_flat() || from.is_flat() ||
       between.take(queue.owner(), cuda::resource::device_memory, bytes) == nullptr)) {
    port reader(queue, from);
    port writer(queue, to);
    if (!from.is_flat())
      reader.read(0, to.is_flat() ? to.data.base : between.memory(), bytes);
    if (!to.is_flat())
      writer.write(0, from.is_flat() ? from.data.base : between.memory(), bytes);
    co_await queue.drain();
    co_return;
  }

  memory_stage source(user, from);
  memory_stage sink(user, to);
  memory_stage& on_device = to.place.is_device ? sink : source;
  co_await on_device.pump(source, sink, bytes, chunk_size(bytes));
}

bool can_reduce(const reduction& op, const region& data) noexcept {
  const std::optional<element>& operand = op.type().uniform_element();
  // With nothing to reduce, the body only says whether it knows the operation.
  return op.kernel() != nullptr && operand && !operand->index && kernel_for(op)(0, 1) &&
         reinterpret_cast<std::uintptr_t>(data.data.base) % op.element_size() == 0 &&
         data.has_kernels();
}

task reduce(job& user, reduction_step step) {
  const region out(step.array_at(step.out));
  const region left(step.array_at(step.left));
  const region right(step.array_at(step.right));
  if (out.data.bytes == 0)
    co_return;
  const auto suits = [&](const region& data) {
    return data.is_beside(out) && can_reduce(step.op, data);
  };
  if (!suits(out) || !suits(left) || !suits(right)) {
    co_await reduce_on_host(user, step);
    co_return;
  }
  kernels::reduce body = kernel_for(step.op);
  body.out = out.data.base;
  body.left = left.data.base;
  body.right = right.data.base;
  body.count = out.data.bytes / step.op.element_size();
  lane queue(user, out.place.owner);
  queue.queue(&cuda::context::launch, kernels::reduce::name, &body, body.count);
  co_await queue.drain();
}

} // namespace missive::device
