// The stencil with one actor a rank. Rows travel as device buffers, and the end of a step on the
// GPU is a message too, so no thread ever waits for it. Usage: mpiexec -n 2 gpu_stencil_actors

#include "stencil.hpp"

#include <missive/actors.hpp>

#include <array>
#include <deque>
#include <iostream>

namespace {

using namespace missive::actors;
using stencil::height;
using row = device_buffer<double>;

/// Which of a strip's two outer rows.
enum edge : int { top, bottom };

void copy_row(double* to, const double* from) {
  stencil::check(
      cudaMemcpyAsync(to, from, stencil::width * sizeof(double), cudaMemcpyDeviceToDevice));
}

class solver : public caf::event_based_actor {
public:
  solver(caf::actor_config& config, stencil::strip* own) : event_based_actor(config), own_(*own) {}

  caf::behavior make_behavior() override {
    return {[this](const caf::actor& above, const caf::actor& below) {
              neighbours_ = {above, below};
              stencil::choose_gpu(job::of(system()).rank());
              send_rows();
            },
            [this](int side, const row& values) {
              arrived_[side].push_back(values);
              step_if_ready();
            },
            [this](const gpu_done& step) {
              if (step.error)
                return quit(step.error);
              for (auto& rows : arrived_)
                rows.pop_front();
              if (++steps_ < stencil::steps)
                send_rows();
            }};
  }

private:
  void send_rows() {
    for (const edge side : {top, bottom}) {
      const row values(stencil::width);
      copy_row(values.data(), own_.row(side == top ? 1 : height));
      send(neighbours_[side], int{side == top ? bottom : top}, values);
    }
    is_waiting_ = true;
    step_if_ready();
  }

  void step_if_ready() {
    if (!is_waiting_ || arrived_[top].empty() || arrived_[bottom].empty())
      return;
    is_waiting_ = false;
    copy_row(own_.row(0), arrived_[top].front().data());
    copy_row(own_.row(height + 1), arrived_[bottom].front().data());
    own_.relax();
    watch_stream(caf::actor_cast<caf::actor>(this), steps_, cudaStreamLegacy);
  }

  stencil::strip& own_;
  std::array<caf::actor, 2> neighbours_;
  /// A neighbour may be a step ahead.
  std::array<std::deque<row>, 2> arrived_;
  int steps_ = 0;
  bool is_waiting_ = false;
};

} // namespace

int main() {
  caf::actor_system_config config;
  config.add_message_type<row>("row");
  job ranks(config);
  stencil::choose_gpu(ranks.rank());
  receive_on_current_gpu();

  stencil::strip own(ranks.rank(), ranks.size());
  const caf::actor self = ranks.system().spawn<solver>(&own);
  ranks.publish(std::to_string(ranks.rank()), self);
  ranks.wait_for_quiescence();
  const auto neighbour = [&](int distance) {
    return value_or_throw(ranks.lookup(std::to_string((ranks.rank() + distance) % ranks.size())));
  };
  caf::anon_send(self, neighbour(ranks.size() - 1), neighbour(1));
  ranks.wait_for_quiescence();

  const bool is_correct = own.is_correct();
  std::cout << "rank " << ranks.rank() << ": " << (is_correct ? "correct" : "WRONG") << '\n';
  return is_correct ? 0 : 1;
}
