#pragma once

#include "transports/net/network.hpp"
#include "transports/verbs/pin_plan.hpp"
#include "transports/verbs/port.hpp"

#include <atomic>
#include <mutex>

namespace missive::verbs {

class device;

/// Gives a pinned buffer's bytes back to the device's budget.
struct unpinner {
  void operator()(ibv_mr* region) const noexcept;

  device* owner;
};

/// A buffer of the program that is pinned for one transfer, so that it can never be stale.
using pinned = std::unique_ptr<ibv_mr, unpinner>;

/// What a rank's shards share: the port, and the budget of pinned memory. Any thread may call it.
class device {
public:
  /// Throws with the reason if there is no usable port, or too little memory may be pinned.
  explicit device(net::network_home& home);

  [[nodiscard]] net::network_home& home() const noexcept { return home_; }
  [[nodiscard]] const port& link() const noexcept { return port_; }
  [[nodiscard]] const pin_plan& plan() const noexcept { return plan_; }
  [[nodiscard]] ibv_context* context() const noexcept { return port_.context.get(); }
  [[nodiscard]] ibv_pd* domain() const noexcept { return domain_.get(); }

  /// Null if the budget is spent or the device refuses. `access` is of `ibv_access_flags`.
  [[nodiscard]] pinned pin(const std::byte* data, std::size_t bytes, int access) noexcept;

  /// Whether the device can be given the GPU memory at `data`.
  [[nodiscard]] bool reaches_gpu(const std::byte* data) noexcept;

  /// Ends the job, since a peer that lives can't be reached.
  void fail_connection(peer_id peer, std::string_view reason) const noexcept;

private:
  friend unpinner;

  void check_limit() const;
  void say_what_is_lost();

  net::network_home& home_;
  /// Why the program's memory is never pinned, or null.
  const char* fork_hazard_;
  port port_;
  pin_plan plan_;
  handle<ibv_pd> domain_;
  std::atomic<std::size_t> pinned_bytes_{0};
  std::atomic<bool> limit_is_known_{false};
  std::once_flag gpu_is_tried_;
  bool takes_gpu_memory_ = false;
};

} // namespace missive::verbs
