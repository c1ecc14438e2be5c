#pragma once

#include "runtime/collectives/operands.hpp"
#include "runtime/datatypes/reduction.hpp"

#include <cstdint>
#include <random>
#include <vector>

// Data for collectives to move, and the serial arithmetic that their results are checked against.

namespace missive::test {

/// The map x -> scale * x + offset. Composing these is associative but not commutative.
struct item {
  std::uint32_t scale;
  std::uint32_t offset;
};

using items = std::vector<item>;
using random_bits = std::mt19937_64;

[[nodiscard]] items random_items(random_bits& random, std::size_t count);

/// One way to lay items out in memory. All have the same signature.
struct layout {
  std::int64_t scale_at;
  std::int64_t offset_at;
  std::int64_t extent;

  /// A new datatype each time, so that a test can drop it while an operation needs it.
  [[nodiscard]] datatype_ref make_type() const;
};

/// Dense, dense with a lower bound, with gaps on both sides of zero, or running backwards.
[[nodiscard]] const layout& random_layout(random_bits& random);

/// An array of items with marked gaps and margins, so that comparing two finds any stray write.
class memory {
public:
  memory() = default;
  memory(const layout& shape, std::size_t count);
  memory(const layout& shape, const items& values);

  [[nodiscard]] std::byte* base() { return bytes_.data() + origin_; }
  void store(std::size_t first, const items& values);

  [[nodiscard]] bool operator==(const memory& other) const { return bytes_ == other.bytes_; }

private:
  const layout* shape_ = nullptr;
  std::size_t origin_ = 0;
  std::vector<std::byte> bytes_;
};

enum class arithmetic : std::uint8_t { built_in_sum, user_sum, user_composition };

[[nodiscard]] reduction make_reduction(arithmetic kind, const layout& shape, const datatype& type);

/// The first `ranks` of `inputs`, reduced from left to right.
[[nodiscard]] items reduce_serially(arithmetic kind, const std::vector<items>& inputs, int ranks);

} // namespace missive::test
