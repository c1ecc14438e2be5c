#pragma once

#include "runtime/datatypes/datatype.hpp"

#include <array>
#include <span>
#include <vector>

// A target knows nothing of the origin's datatypes, so an order brings the layout with it.

namespace missive::windows {

/// Says where the type's bytes lie, but not what they are. Its size is in proportion to the lists
/// that the constructors were given.
[[nodiscard]] std::vector<std::int64_t> encode_layout(const datatype& type);

/// Turns codes back into types, and remembers the last few, since compiling one takes longer than
/// most accesses. One thread at a time may call it.
class layout_decoder {
public:
  /// Throws if the code is malformed.
  [[nodiscard]] datatype_ref decode(std::span<const std::byte> code);

private:
  struct entry {
    std::vector<std::byte> code;
    datatype_ref type;
  };

  std::array<entry, 16> recent_;
  std::size_t next_ = 0;
};

} // namespace missive::windows
