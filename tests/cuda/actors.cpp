#include "tests/cuda/stand_in/controls.hpp"
#include "tests/support/catch.hpp"

#include <missive/actors.hpp>

#include <cuda.h>
#include <dlfcn.h>

#include <numeric>
#include <thread>

namespace {

using namespace missive::actors;
using numbers = device_buffer<int>;

constexpr auto patience = std::chrono::seconds(60);

void enter_gpu() {
  CUcontext context = nullptr;
  REQUIRE(cuInit(0) == CUDA_SUCCESS);
  REQUIRE(cuDevicePrimaryCtxRetain(&context, 0) == CUDA_SUCCESS);
  REQUIRE(cuCtxPushCurrent(context) == CUDA_SUCCESS);
}

gpu_done next_end(caf::scoped_actor& self) {
  gpu_done end;
  self->receive([&](const gpu_done& message) { end = message; });
  return end;
}

void copy(caf::scoped_actor& self, int* to, const int* from, std::size_t count) {
  start_copy(caf::actor_cast<caf::actor>(self), count, to, from, count * sizeof(int));
  const gpu_done end = next_end(self);
  CHECK((end.tag == count && !end.error));
}

void check_round_trip(caf::scoped_actor& self, const caf::actor& mirror, std::size_t count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 5);
  const numbers sent(count);
  copy(self, sent.data(), values.data(), count);
  numbers returned;
  self->request(mirror, patience, sent)
      .receive([&](const numbers& answer) { returned = answer; },
               [](const caf::error& why) { FAIL(to_string(why)); });
  std::vector<int> seen(returned.size());
  copy(self, seen.data(), returned.data(), seen.size());
  CHECK((seen == values));
}

void check_watches(caf::scoped_actor& self) {
  static std::atomic<int> steps_done;
  const auto slow_step = [](void*) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    ++steps_done;
  };
  const auto receiver = caf::actor_cast<caf::actor>(self);
  CUstream stream = nullptr;
  CUevent event = nullptr;
  cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
  cuEventCreate(&event, 0);
  cuLaunchHostFunc(stream, slow_step, nullptr);
  watch_stream(receiver, 1, stream);
  CHECK((next_end(self).tag == 1 && steps_done == 1));
  cuLaunchHostFunc(stream, slow_step, nullptr);
  cuEventRecord(event, stream);
  watch_event(receiver, 2, event);
  CHECK((next_end(self).tag == 2 && steps_done == 2));

  if (auto* const fail =
          reinterpret_cast<decltype(&stand_in_fail)>(::dlsym(RTLD_DEFAULT, "stand_in_fail"))) {
    fail("cuEventRecord", 0);
    watch_stream(receiver, 3, stream);
    CHECK(to_string(next_end(self).error).find("cuEventRecord failed") != std::string::npos);
  }
}

} // namespace

TEST_CASE("actors copy, watch and send GPU memory") {
  caf::actor_system_config config;
  config.add_message_type<numbers>("numbers");
  job ranks(config);
  CHECK_THROWS_WITH(numbers(1), Catch::Contains("no current CUDA context"));
  enter_gpu();
  if (ranks.rank() == 1)
    ranks.publish("mirror", ranks.spawn([]() -> caf::behavior {
      return {[](const numbers& values) { return values; }};
    }));
  ranks.wait_for_quiescence();
  const caf::actor mirror = value_or_throw(ranks.lookup("mirror"));
  caf::scoped_actor self(ranks.system());

  if (ranks.rank() == 0)
    self->request(mirror, patience, numbers(3))
        .receive([](const numbers&) { FAIL("rank 1 has not said where device buffers land"); },
                 [](const caf::error& why) { CHECK_THAT(to_string(why), Catch::Contains("GPU")); });
  ranks.wait_for_quiescence();
  receive_on_current_gpu();
  ranks.wait_for_quiescence();

  for (const std::size_t count : {0, 3, 500'000})
    check_round_trip(self, mirror, count);
  check_watches(self);
}
