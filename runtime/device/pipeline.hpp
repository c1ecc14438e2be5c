#pragma once

#include "runtime/device/port.hpp"

#include <array>

// Moves a stream through host memory, a chunk at a time. The end of each chunk's copy or message
// starts its next step, so the GPU, the processor and the network all work at once.

namespace missive::device {

/// How many chunks are under way.
inline constexpr unsigned pipeline_depth = 4;

/// Both ends of a message work it out alike. A multiple of 64, so that no element is split.
[[nodiscard]] std::size_t chunk_size(std::size_t bytes) noexcept;

struct chunk {
  /// Below `pipeline_depth`.
  unsigned slot;
  std::size_t offset;
  std::size_t bytes;
  /// Not to be used if the job has failed.
  std::byte* memory;
};

/// One end of a pipeline.
class stage {
public:
  virtual void fill(const chunk& next) = 0;
  virtual void empty(const chunk& next) = 0;
  /// Holds once it is done with the slot's latest chunk.
  [[nodiscard]] virtual const condition& end_of(unsigned slot) const noexcept = 0;

protected:
  ~stage() = default;
};

/// The end that is a buffer, in any kind of memory.
class memory_stage final : public stage {
public:
  /// `combine` is only for a buffer on the host.
  memory_stage(job& user, const region& memory, const combiner* combine = nullptr) noexcept
      : job_(user), memory_(memory), combine_(combine), lane_(user, memory.place.owner),
        port_(lane_, memory) {}

  void fill(const chunk& next) override;
  void empty(const chunk& next) override;
  [[nodiscard]] const condition& end_of(unsigned slot) const noexcept override {
    return copies_[slot];
  }

  /// Runs a pipeline of which this is one end, in memory that suits this buffer.
  task pump(stage& source, stage& sink, std::size_t bytes, std::size_t chunk_bytes);

private:
  [[nodiscard]] bool is_own_chunk(const chunk& next) const noexcept;

  job& job_;
  region memory_;
  const combiner* combine_;
  lane lane_;
  port port_;
  std::array<milestone, pipeline_depth> copies_;
};

} // namespace missive::device
