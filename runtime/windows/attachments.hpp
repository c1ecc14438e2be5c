#pragma once

#include "runtime/datatypes/buffer.hpp"

#include <map>
#include <set>

namespace missive::windows {

/// Where the memory that an order names is.
enum class whereabouts : std::uint8_t { outside, host, device };

/// The memory that is attached to a dynamic window. One thread at a time may call it.
class attachments {
public:
  /// Returns false if some of it is attached already.
  [[nodiscard]] bool add(const void* base, std::size_t bytes, bool is_on_device);
  /// Returns false if nothing was attached at `base`.
  [[nodiscard]] bool remove(const void* base);

  /// The gaps of a layout may lie outside.
  [[nodiscard]] whereabouts find(const buffer& data) const;

private:
  struct region {
    std::uintptr_t end;
    bool is_on_device;
  };

  [[nodiscard]] whereabouts find_run(std::uintptr_t start, std::size_t bytes) const noexcept;

  // Descending, so that `lower_bound` finds the region that starts at or before an address.
  std::map<std::uintptr_t, region, std::greater<>> regions_;
  /// Those of no bytes, which only need detaching.
  std::multiset<std::uintptr_t> empty_;
};

} // namespace missive::windows
