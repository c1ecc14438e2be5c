#pragma once

#include "base/error.hpp"

#include <sys/random.h>
#include <unistd.h>

#include <cerrno>

namespace missive {

/// A value of at most 256 bytes that nobody can guess.
template <class Bytes>
[[nodiscard]] Bytes draw_random() {
  Bytes bytes{};
  if (TEMP_FAILURE_RETRY(::getrandom(&bytes, sizeof bytes, 0)) < 0)
    fail_with_errno("draw random numbers");
  return bytes;
}

} // namespace missive
