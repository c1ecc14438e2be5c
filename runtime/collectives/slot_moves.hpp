#pragma once

#include "runtime/collectives/collectives.hpp"
#include "runtime/collectives/slot_step.hpp"

// The plans of the collectives that only move data.

namespace missive::collectives {

template <>
struct slot_plan<barrier> {
  slot_plan(const barrier& /*call*/, const slot_sizes& /*sizes*/) noexcept {}

  static bool fits() noexcept { return true; }
  static bool takes_at_most(std::size_t /*turns*/) noexcept { return true; }
  static std::size_t part_of(std::size_t /*bytes*/, std::size_t /*offset*/) noexcept { return 0; }
  static std::size_t room(std::size_t /*bytes*/) noexcept { return 0; }
  static void write(const slot_turn& /*turn*/, byte_range /*piece*/) noexcept {}
  static errc read(const slot_turn& /*turn*/, byte_range /*piece*/) noexcept { return errc::ok; }

  static constexpr std::size_t length = 0;
  static constexpr std::size_t piece_bytes = 1;
  static constexpr bool is_uniform = true;
};

template <>
struct slot_plan<broadcast> : slot_streams {
  slot_plan(const broadcast& call, const slot_sizes& sizes)
      : slot_streams{call.data.data().bytes, slot_sizes::capacity}, call_(call),
        ranks_(sizes.ranks) {}

  /// With less, or with one reader, it is better that the root needn't wait for anybody.
  [[nodiscard]] bool fits() const noexcept { return ranks_ > 2 && length >= least_bytes; }
  static std::size_t room(std::size_t bytes) noexcept { return bytes; }
  void write(const slot_turn& turn, byte_range piece) const;
  [[nodiscard]] errc read(const slot_turn& turn, byte_range piece) const;

private:
  static constexpr std::size_t least_bytes = std::size_t{64} * 1024;

  const broadcast& call_;
  int ranks_;
};

template <>
struct slot_plan<allgather> : slot_streams {
  slot_plan(const allgather& call, const slot_sizes& sizes);

  [[nodiscard]] bool fits() const noexcept { return fits_; }
  static std::size_t room(std::size_t bytes) noexcept { return bytes; }
  void write(const slot_turn& turn, byte_range piece) const;
  [[nodiscard]] errc copy_own(int rank) const;
  [[nodiscard]] errc read(const slot_turn& turn, byte_range piece) const;

private:
  const blocks& all_;
  buffer own_;
  bool fits_;
};

/// A rank has a stream for each other rank. Where blocks vary, each piece ends in its block's size.
template <>
struct slot_plan<alltoall> : slot_streams {
  slot_plan(const alltoall& call, const slot_sizes& sizes);

  [[nodiscard]] bool fits() const noexcept { return fits_; }
  [[nodiscard]] std::size_t room(std::size_t bytes) const noexcept {
    return stride(bytes) * streams_;
  }
  void write(const slot_turn& turn, byte_range piece) const;
  [[nodiscard]] errc copy_own(int rank) const;
  [[nodiscard]] errc read(const slot_turn& turn, byte_range piece) const;

private:
  [[nodiscard]] std::size_t stride(std::size_t bytes) const noexcept {
    return slot_sizes::stride_for(is_uniform ? bytes : bytes + sizeof(std::size_t));
  }

  const blocks& outgoing_;
  const blocks& incoming_;
  std::size_t streams_;
  bool fits_;
};

} // namespace missive::collectives
