#pragma once

#include "base/function_ref.hpp"
#include "base/ref_counted.hpp"
#include "runtime/datatypes/scalar.hpp"

#include <cstdint>
#include <vector>

namespace missive::files {

/// A basic element, with its size in memory and in a file's representation.
struct item {
  scalar kind = scalar::byte;
  std::int64_t memory_bytes = 0;
  std::int64_t file_bytes = 0;

  friend bool operator==(const item&, const item&) = default;
};

/// The items of a datatype in their order, which is all that converting it depends on.
class signature : public ref_counted<signature> {
public:
  signature() noexcept = default;
  explicit signature(const item& only);

  /// Throws `errc::too_large`.
  void append(std::int64_t count, const signature& part);

  struct amount {
    std::int64_t items = 0;
    std::int64_t memory_bytes = 0;
    std::int64_t file_bytes = 0;
  };
  [[nodiscard]] const amount& size() const noexcept { return size_; }

  /// The whole items within the first `file_bytes` of an unbounded array.
  [[nodiscard]] amount prefix(std::int64_t file_bytes) const;
  /// Calls `visit(kind, count)` for them.
  void for_each(std::int64_t file_bytes, function_ref<void(const item&, std::int64_t)> visit) const;

private:
  /// `count` of `part` or, without one, of `basic`.
  struct member {
    std::int64_t count;
    item basic;
    ref<const signature> part = nullptr;
  };

  [[nodiscard]] bool walk(std::int64_t count, std::int64_t& file_bytes,
                          function_ref<void(const item&, std::int64_t)> visit) const;

  std::vector<member> members_;
  amount size_;
};

} // namespace missive::files
