#pragma once

#include "runtime/files/conversion.hpp"
#include "runtime/files/file.hpp"

#include <exception>
#include <memory>

namespace missive::files {

/// One read or write. It holds all that it needs but the array's memory, which may be on a GPU.
struct access {
  /// How many bytes of the array it has moved.
  [[nodiscard]] std::int64_t memory_bytes_moved() const {
    return convert ? convert->element().prefix(moved).memory_bytes : moved;
  }

  ref<file> target;
  std::shared_ptr<const view> seen;
  way direction = way::read;
  /// In the view's stream, which must reach them.
  range positions = {};
  collectives::array memory = {};
  datatype_ref kept_type = nullptr;
  /// Null if the file has the bytes as they are.
  std::unique_ptr<const converter> convert = nullptr;
  /// Only rank 0's count, in a collective access.
  merging_hints hints = {};

  /// Afterwards: how many of `positions` it has moved, and what went wrong.
  std::int64_t moved = 0;
  std::exception_ptr failure = nullptr;
};

enum class company : bool { independent, collective };

/// If a rank fails by itself in a collective access, the others go on without it.
void perform(access& work, company with);

/// Never waits for another rank. `work` must last until the operation's request is done.
[[nodiscard]] collectives::operation_ptr start(access& work, company with);

} // namespace missive::files
