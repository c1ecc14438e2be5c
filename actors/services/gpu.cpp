#include "actors/engine.hpp"
#include "base/function_ref.hpp"
#include "runtime/device/job.hpp"
#include "runtime/device/local.hpp"

#include <missive/actors/gpu.hpp>

#include <caf/sec.hpp>
#include <caf/send.hpp>

namespace missive::actors {
namespace {

/// Leaves a request to the runtime if the job ends before it does.
struct gpu_request {
  ~gpu_request() {
    if (!promise->is_done())
      leave_to_runtime(std::move(promise));
  }

  std::unique_ptr<request> promise = std::make_unique<request>();
};

void report_end(const caf::actor& receiver, std::uint64_t tag,
                function_ref<void(request&, shard&)> start) {
  if (!receiver)
    fail(errc::invalid_argument, "the actor that is to get gpu_done is null");
  engine& home = engine::of(receiver.home_system());
  const auto work = std::make_shared<gpu_request>();
  start(*work->promise, home.home);
  ++home.gpu_work_asked;
  home.pending.when_done(*work->promise, [&home, work, receiver, tag] {
    gpu_done message{tag, {}};
    if (work->promise->outcome != errc::ok)
      message.error = error_with_text(caf::sec::runtime_error, work->promise->cause);
    caf::anon_send(receiver, std::move(message));
    ++home.gpu_work_answered;
  });
}

} // namespace

void start_copy(const caf::actor& receiver, std::uint64_t tag, void* to, const void* from,
                std::size_t bytes) {
  if (bytes != 0 && (to == nullptr || from == nullptr))
    fail(errc::invalid_argument, "start_copy: an address is null");
  report_end(receiver, tag, [&](request& promise, shard& home) {
    device::begin_local(promise, home);
    device::finish_with_copy(promise, home, make_buffer(to, bytes), make_buffer(from, bytes));
  });
}

void watch_stream(const caf::actor& receiver, std::uint64_t tag, void* stream) {
  report_end(receiver, tag, [&](request& promise, shard& home) {
    device::start_watching_stream(promise, home, stream);
  });
}

void watch_event(const caf::actor& receiver, std::uint64_t tag, void* event) {
  report_end(receiver, tag, [&](request& promise, shard& home) {
    device::start_watching_event(promise, home, event);
  });
}

} // namespace missive::actors
