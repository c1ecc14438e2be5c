#pragma once

#include <compare>
#include <cstdint>

namespace missive {

/// What a process is called in every other one.
struct process_name {
  std::uint64_t job;
  std::uint32_t rank;

  friend auto operator<=>(const process_name&, const process_name&) = default;
};

} // namespace missive
