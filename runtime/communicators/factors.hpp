#pragma once

#include <vector>

namespace missive {

/// Largest first, each as often as it divides `number`.
[[nodiscard]] std::vector<int> prime_factors(int number);

/// `count` factors of `product`, largest first, of which the largest and the smallest differ least.
/// Of such series, it is the one whose smallest are largest. Both arguments are at least 1.
[[nodiscard]] std::vector<int> balanced_factors(int product, int count);

} // namespace missive
