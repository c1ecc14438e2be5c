#pragma once

#include "transports/transport.hpp"

#include <cstdint>
#include <memory>
#include <vector>

namespace missive::test {

/// Transports for `ranks` ranks in one process that do the worst a transport may: they delay
/// frames, interleave peers at random, fill up early, and fail direct copies halfway.
[[nodiscard]] std::vector<std::unique_ptr<transport>> seeded_transports(unsigned ranks,
                                                                        std::uint64_t seed);

} // namespace missive::test
