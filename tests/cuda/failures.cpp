// Runs with caches of size zero, so that whatever is still held after an operation has leaked.

#include "tests/cuda/support.hpp"
#include "transports/cuda/driver/functions.hpp"

#include <optional>
#include <set>
#include <thread>

namespace missive::test {
namespace {

#define QUOTE(name) #name
#define NAME_OF(name) QUOTE(name),
const std::vector<std::string> driver_functions{MISSIVE_DRIVER_FUNCTIONS(NAME_OF)};

enum class operation { exchange, exchange_asleep, maximum, enqueued };

struct scenario {
  operation what;
  kind from;
  kind to;
  int count;
  int gap = 0;
  bool lacks_kernels = false;
};

int perform(const scenario& plan, const array& source, const array& target, const shape& layout,
            MPI_Comm comm) {
  MPI_Request request = MPI_REQUEST_NULL;
  if (plan.what == operation::maximum) {
    MPI_Iallreduce(source.data(), target.data(), plan.count, MPI_INT, MPI_MAX, comm, &request);
    return MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  if (plan.what != operation::enqueued)
    return MPI_Sendrecv(source.data(), 1, layout.type, right(), 0, target.data(), 1, layout.type,
                        left(), 0, comm, MPI_STATUS_IGNORE);
  const std::size_t objects = CONTROL(stand_in_objects)();
  std::array<MPI_Request, 2> requests{};
  std::array<MPI_Status, 2> statuses{};
  // A call that fails has done nothing, and so can be made again.
  int code = MPI_SUCCESS;
  const auto insist = [&](auto call) {
    for (int failure = 0; (failure = call()) != MPI_SUCCESS;)
      code = failure;
  };
  insist([&] {
    return MPIX_Irecv_enqueue(target.data(), 1, layout.type, left(), 0, comm, requests.data());
  });
  insist([&] {
    return MPIX_Isend_enqueue(source.data(), 1, layout.type, right(), 0, comm, &requests[1]);
  });
  insist([&] { return MPIX_Waitall_enqueue(2, requests.data(), statuses.data()); });
  while (CONTROL(stand_in_objects)() != objects)
    MPIX_Stream_progress(MPIX_STREAM_NULL);
  for (const MPI_Status& status : statuses)
    code = status.MPI_ERROR != MPI_SUCCESS ? status.MPI_ERROR : code;
  return code;
}

/// Fails one call on rank 0. Returns whether the operation got as far as that call.
bool try_failure(const scenario& plan, const std::string& function, int skipped) {
  CAPTURE(plan.what, plan.from, plan.to, plan.count, plan.gap, function, skipped);
  if (plan.lacks_kernels)
    ::setenv("STAND_IN_REFUSES", "kernels", 1);
  // A new context, so that the calls that are made only once are made again.
  const using_gpu gpu(1);
  const shape layout(plan.count, plan.gap != 0 ? 500 : 0, plan.gap);
  const array source(plan.from, layout.holding(rank_in()));
  const array target(plan.to, layout.empty());
  const stream_comm comm;
  const std::size_t objects = CONTROL(stand_in_objects)();
  if (plan.what == operation::exchange_asleep)
    delay(nullptr);
  int code = MPI_SUCCESS;
  CONTROL(stand_in_fail)(rank_in() == 0 ? function.c_str() : nullptr, skipped);
  std::thread([&] { code = perform(plan, source, target, layout, comm); }).join();
  const bool has_failed = CONTROL(stand_in_fail)(nullptr, 0);
  ::unsetenv("STAND_IN_REFUSES");

  std::array<int, 2> anywhere{has_failed, code != MPI_SUCCESS};
  MPI_Allreduce(MPI_IN_PLACE, anywhere.data(), 2, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  if (code != MPI_SUCCESS) {
    const std::string text = text_of(code);
    CAPTURE(text);
    CHECK(anywhere[0] == 1);
    CHECK((text.find("the stand-in's error 999 (CUDA_ERROR_UNKNOWN)") != std::string::npos ||
           text.find("had a CUDA failure") != std::string::npos));
  } else if (plan.what != operation::maximum) {
    CHECK(target.is(layout.holding(left())));
  } else if (anywhere[1] == 0) {
    CHECK(target.is(layout.holding(1)));
  }
  CHECK(CONTROL(stand_in_objects)() == objects);
  return anywhere[0] != 0;
}

} // namespace

TEST_CASE("a failure of any driver call loses no request and leaks nothing", "[failures]") {
  if (CONTROL(stand_in_fail) == nullptr)
    return;
  using enum kind;
  using enum operation;
  const std::vector<scenario> scenarios{
      {exchange, device, device, 2},        {exchange, pageable, pool, 2},
      {exchange, device, device, 33'000},   {exchange, pinned, device, 33'000},
      {exchange, pool, managed, 70'000},    {exchange, device, device, 33'000, 4},
      {exchange, device, pageable, 33'000}, {exchange, device, device, 1000, 4, true},
      {maximum, device, device, 2},         {maximum, device, device, 70'000},
      {exchange_asleep, device, device, 2}, {enqueued, device, device, 1000, 4}};
  std::set<std::string> unreached(driver_functions.begin(), driver_functions.end());
  for (const scenario& plan : scenarios) {
    for (const std::string& function : driver_functions) {
      if (plan.what == exchange_asleep && function != "cuStreamAddCallback")
        continue;
      // Some are made before every other call, or for as long as a rank polls.
      const bool is_frequent = function.starts_with("cuCtx") || function.ends_with("Query") ||
                               function == "cuPointerGetAttributes";
      for (int skipped = 0;
           skipped < (is_frequent ? 30 : 12) && try_failure(plan, function, skipped);
           skipped += is_frequent ? 1 + (skipped / 3) : 1)
        unreached.erase(function);
    }
  }
  // These are called only once another call has failed.
  CHECK(unreached == std::set<std::string>{"cuGetErrorName", "cuGetErrorString", "cuStreamQuery"});
}

} // namespace missive::test
