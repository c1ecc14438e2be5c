#include "runtime/communicators/factors.hpp"

#include <algorithm>
#include <climits>
#include <cstdint>
#include <span>
#include <utility>

namespace missive {
namespace {

/// Smallest first.
std::vector<int> divisors_from(std::span<const int> primes) {
  std::vector<int> divisors{1};
  std::size_t fresh = 0;
  for (std::size_t index = 0; index < primes.size(); ++index) {
    // A prime that repeats multiplies only what it added last time.
    const bool repeats = index > 0 && primes[index] == primes[index - 1];
    const std::size_t first = repeats ? fresh : 0;
    fresh = divisors.size();
    for (std::size_t known = first; known < fresh; ++known)
      divisors.push_back(divisors[known] * primes[index]);
  }
  std::ranges::sort(divisors);
  return divisors;
}

/// Exact as far as an `int` goes, and larger than any beyond.
std::int64_t power(std::int64_t base, std::size_t exponent) {
  std::int64_t result = 1;
  for (; exponent > 0 && result <= INT_MAX; --exponent)
    result *= base;
  return result;
}

/// Tries falling series of divisors, smallest first, and drops each that can't beat the best.
class factor_search {
public:
  factor_search(int product, std::span<const int> primes, std::size_t count)
      : divisors_(divisors_from(primes)), trial_(count) {
    extend(0, product);
  }

  [[nodiscard]] std::vector<int> best() && { return std::move(best_); }

private:
  // NOLINTNEXTLINE(misc-no-recursion): an int has at most 30 prime factors.
  void extend(std::size_t place, int rest) {
    const std::size_t open = trial_.size() - place;
    if (open == 0) {
      const int spread = trial_.front() - trial_.back();
      if (spread < spread_ || std::lexicographical_compare(best_.rbegin(), best_.rend(),
                                                           trial_.rbegin(), trial_.rend()))
        best_ = trial_;
      spread_ = spread;
      return;
    }
    const int most = place == 0 ? rest : std::min(rest, trial_[place - 1]);
    auto factor = std::ranges::partition_point(
        divisors_, [&](int divisor) { return power(divisor, open) < rest; });
    for (; factor != divisors_.end() && *factor <= most; ++factor) {
      if (rest % *factor != 0)
        continue;
      trial_[place] = *factor;
      const int least = std::max(trial_.front() - spread_, 1);
      if (*factor < least)
        continue;
      if (power(least, open - 1) > rest / *factor)
        return;
      extend(place + 1, rest / *factor);
    }
  }

  std::vector<int> divisors_;
  std::vector<int> trial_;
  std::vector<int> best_;
  int spread_ = INT_MAX;
};

} // namespace

std::vector<int> prime_factors(int number) {
  std::vector<int> primes;
  for (int trial = 2; trial <= number / trial; trial += trial == 2 ? 1 : 2)
    for (; number % trial == 0; number /= trial)
      primes.push_back(trial);
  if (number > 1)
    primes.push_back(number);
  std::ranges::reverse(primes);
  return primes;
}

std::vector<int> balanced_factors(int product, int count) {
  std::vector<int> factors = prime_factors(product);
  if (std::cmp_less(count, factors.size()))
    return factor_search(product, factors, count).best();
  factors.resize(count, 1);
  return factors;
}

} // namespace missive
