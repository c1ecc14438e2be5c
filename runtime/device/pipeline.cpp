#include "runtime/device/pipeline.hpp"

#include "base/arithmetic.hpp"
#include "runtime/protocols/frame_data.hpp"

#include <algorithm>
#include <memory>

namespace missive::device {

// The first chunk's way out and the last one's way in overlap with nothing, so a message has many.
// But each costs a few calls of the driver, which take as long as a copy of about 200 KB.
std::size_t chunk_size(std::size_t bytes) noexcept {
  return std::clamp<std::size_t>(round_up(bytes / 16, 64 << 10), 256 << 10, 2 << 20);
}

bool memory_stage::is_own_chunk(const chunk& next) const noexcept {
  return next.memory == displace(memory_.data.base, static_cast<std::int64_t>(next.offset));
}

void memory_stage::fill(const chunk& next) {
  if (memory_.place.is_device) {
    port_.read(next.offset, next.memory, next.bytes);
    copies_[next.slot].set(lane_);
  } else if (!job_.has_failed() && !is_own_chunk(next)) {
    memory_.data.pack(next.offset, next.memory, next.bytes);
  }
}

void memory_stage::empty(const chunk& next) {
  if (memory_.place.is_device) {
    port_.write(next.offset, next.memory, next.bytes);
    copies_[next.slot].set(lane_);
  } else if (!job_.has_failed() && combine_ != nullptr) {
    combine_data(*combine_, memory_.data, next.offset, next.memory, next.bytes);
  } else if (!job_.has_failed() && !is_own_chunk(next)) {
    memory_.data.unpack(next.offset, next.memory, next.bytes);
  }
}

task memory_stage::pump(stage& source, stage& sink, std::size_t bytes, std::size_t chunk_bytes) {
  const std::size_t room = std::min(bytes, pipeline_depth * chunk_bytes);
  const bool is_in_place = !memory_.place.is_device && memory_.is_flat() && combine_ == nullptr;
  lease pinned;
  std::unique_ptr<std::byte[]> pageable; // NOLINT(modernize-avoid-c-arrays)
  if (memory_.place.is_device && !job_.has_failed())
    job_.check(pinned.take(*memory_.place.owner, cuda::resource::pinned_memory, room));
  else if (!memory_.place.is_device && !is_in_place)
    pageable =
        std::make_unique_for_overwrite<std::byte[]>(room); // NOLINT(modernize-avoid-c-arrays)
  std::byte* const start = is_in_place ? memory_.data.base
                           : pinned    ? pinned.memory()
                                       : pageable.get();

  const auto chunk_at = [&](std::size_t index) {
    const auto slot = static_cast<unsigned>(index % pipeline_depth);
    const std::size_t offset = index * chunk_bytes;
    return chunk{
        slot, offset, std::min(chunk_bytes, bytes - offset),
        displace(start, static_cast<std::int64_t>(is_in_place ? offset : slot * chunk_bytes))};
  };
  const std::size_t count = bytes == 0 ? 1 : divide_up(bytes, chunk_bytes);
  constexpr std::size_t lead = pipeline_depth - 1;
  for (std::size_t index = 0; index < std::min(count, lead); ++index)
    source.fill(chunk_at(index));
  for (std::size_t index = 0; index < count; ++index) {
    co_await job_.until(source.end_of(index % pipeline_depth));
    sink.empty(chunk_at(index));
    if (index + lead < count) {
      co_await job_.until(sink.end_of((index + lead) % pipeline_depth));
      source.fill(chunk_at(index + lead));
    }
  }
  for (unsigned slot = 0; slot < pipeline_depth; ++slot)
    co_await job_.until(sink.end_of(slot));
}

} // namespace missive::device
