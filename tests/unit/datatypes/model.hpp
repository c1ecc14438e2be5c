#pragma once

#include "runtime/datatypes/constructors.hpp"

#include <cstdint>
#include <random>
#include <vector>

namespace missive::test {

using integers = std::vector<std::int64_t>;
using bytes = std::vector<std::byte>;

class dice {
public:
  explicit dice(std::uint64_t seed) : engine_(seed) {}

  std::int64_t between(std::int64_t lowest, std::int64_t highest) {
    return std::uniform_int_distribution(lowest, highest)(engine_);
  }
  bool one_in(std::int64_t odds) { return between(1, odds) == 1; }
  integers list(std::size_t count, std::int64_t lowest, std::int64_t highest);
  bytes noise(std::size_t count);

private:
  std::mt19937_64 engine_;
};

/// A datatype beside its typemap, written out entry by entry as the MPI standard defines it.
struct model {
  struct entry {
    std::int64_t place;
    scalar kind;
  };

  datatype_ref type;
  std::vector<entry> entries = {};
  integers lower_markers = {};
  integers upper_markers = {};
  /// Where data and the padding of structs end.
  integers ends = {};

  [[nodiscard]] std::int64_t lower_bound() const;
  [[nodiscard]] std::int64_t upper_bound() const;
  [[nodiscard]] std::int64_t extent() const { return upper_bound() - lower_bound(); }
  /// The place of each byte of the packed stream of `count` of the type.
  [[nodiscard]] integers stream(std::int64_t count) const;

  /// Appends an array of `length` of `old` at `place`.
  void add(const model& old, std::int64_t length, std::int64_t place);
  void resize(std::int64_t lower, std::int64_t new_extent);
};

[[nodiscard]] model scalar_model(scalar kind);
/// A type nested up to `depth` deep, from any constructor.
[[nodiscard]] model random_model(dice& random, int depth);

} // namespace missive::test
