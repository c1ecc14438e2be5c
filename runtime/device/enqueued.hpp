#pragma once

#include "base/ref_counted.hpp"
#include "runtime/device/lease.hpp"
#include "runtime/device/region.hpp"
#include "runtime/mailbox/request.hpp"

namespace missive {
class shard;
}

namespace missive::device {

/// An operation that starts, and is waited for, when a stream of the program gets to it. The stream
/// stands still meanwhile, and no thread does.
///
/// CUDA can't see what such a stream waits for, and may put other streams' work behind it. So the
/// operation needs no other: its data goes to and from pinned memory on the program's own stream.
class enqueued : public ref_counted<enqueued> {
public:
  virtual ~enqueued() = default;

  enum class point : std::uint8_t { start = 1, end = 2, both = 3 };

  /// Throws if the driver fails, and has then done nothing.
  void enqueue(point where);

protected:
  /// It reads `input` and may write `output`. Its request is on `home`.
  enqueued(shard& home, cuda::stream queue, const buffer& input, const buffer& output);

  /// The two buffers as the host reaches them between the start and the end.
  [[nodiscard]] buffer input() const noexcept { return input_.on_host(); }
  [[nodiscard]] buffer output() const noexcept { return output_.on_host(); }

private:
  class stop;

  struct operand {
    explicit operand(const buffer& data) noexcept : memory(data), layout(data.layout) {}

    [[nodiscard]] buffer on_host() const noexcept {
      return pinned ? make_buffer(pinned.memory(), memory.data.bytes) : memory.data;
    }

    region memory;
    datatype_ref layout;
    lease pinned;
  };

  // The progress loop calls these, in any thread.
  [[nodiscard]] virtual const request& start() = 0;
  virtual void end(const request& finished) = 0;

  shard& home_;
  cuda::stream stream_;
  cuda::context* owner_ = nullptr;
  operand input_;
  operand output_;
  std::atomic<const request*> started_{nullptr};
  /// Of the GPU, before the start.
  cuda::fault failure_ = nullptr;
};

} // namespace missive::device
