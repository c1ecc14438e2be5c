#pragma once

#include "runtime/files/access.hpp"
#include "runtime/files/scratch.hpp"

namespace missive::files {

/// Presents an access as portions of plain host memory. An array that has gaps, is on a GPU or
/// needs converting passes through a buffer, about `limit` bytes at a time.
class staging {
public:
  staging(access& work, std::int64_t limit);

  /// Whether the array itself is the one portion.
  [[nodiscard]] bool is_in_place() const noexcept { return is_in_place_; }
  [[nodiscard]] bool has_more() const noexcept { return !rest_.is_empty() && !work_.failure; }

  /// The next portion, which for a write is filled. Empty unless it `has_more`.
  [[nodiscard]] portion take();
  /// Says how much of it was moved. Less than all ends the access.
  void finish(const portion& part, std::int64_t moved);

private:
  access& work_;
  buffer whole_;
  bool is_on_device_;
  bool is_in_place_;
  /// An element's size in the file, if portions must be whole elements.
  std::int64_t element_bytes_ = 1;
  std::int64_t portion_bytes_;
  range rest_;
  scratch memory_;
};

} // namespace missive::files
