#pragma once

#include "runtime/device/lease.hpp"
#include "runtime/device/region.hpp"
#include "runtime/messaging.hpp"

#include <variant>
#include <vector>

namespace missive::device {

/// Steps on buffers in any kinds of memory, noted now and carried out by the progress loop. A copy
/// or a reduction is over before the next step starts. Messages are waited for only at the end.
class script {
public:
  /// The first steps wait for the default stream of each buffer that is named here.
  void work_on(const buffer& data);

  void send(const recipient& to, const buffer& data) { steps_.emplace_back(sending{to, data}); }
  void receive(const selector& from, const buffer& data) {
    steps_.emplace_back(receiving{from, data});
  }
  void copy(const buffer& to, const buffer& from) { steps_.emplace_back(copying{to, from}); }
  void reduce(const reduction_step& next) { steps_.emplace_back(next); }

  /// Memory beside what it works on, which lasts as long as the script. Null if there is none.
  [[nodiscard]] std::byte* scratch(std::size_t bytes);

  [[nodiscard]] bool is_empty() const noexcept { return steps_.empty() && places_.empty(); }

  /// Starts the steps so far, and forgets them. Their messages must be on `home`.
  void start(request& promise, shard& home);
  /// The same for a request that is under way.
  void finish(request& promise, shard& home);

private:
  class performance;

  struct sending {
    recipient to;
    buffer data;
  };
  struct receiving {
    selector from;
    buffer data;
  };
  struct copying {
    buffer to;
    buffer from;
  };
  using step = std::variant<sending, receiving, copying, reduction_step>;

  std::vector<step> steps_;
  std::vector<cuda::place> places_;
  cuda::context* owner_ = nullptr;
  std::vector<lease> scratch_;
};

} // namespace missive::device
