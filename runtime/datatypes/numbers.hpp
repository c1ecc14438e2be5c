#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>

// How each kind of number is read from and written to memory of any alignment. Nothing here
// branches, so that loops over them become vector code.

/// Marks code that the GPU's kernels use too.
#if defined(__CUDACC__)
#define MISSIVE_ANYWHERE __host__ __device__
#else
#define MISSIVE_ANYWHERE
#endif

namespace missive::numbers {

__extension__ using int128 = __int128;
__extension__ using uint128 = unsigned __int128;
#if defined(__SIZEOF_FLOAT128__)
using float128 = __float128;
#else
using float128 = long double;
static_assert(std::numeric_limits<long double>::digits == 113);
#endif

template <class T>
struct native {
  using value = T;
  static constexpr std::size_t size = sizeof(T);

  MISSIVE_ANYWHERE static value load(const std::byte* from) {
    value result;
    std::memcpy(&result, from, size);
    return result;
  }

  MISSIVE_ANYWHERE static void store(std::byte* to, value result) {
    // An x87 number fills only 10 bytes. Clear the rest, so that equal results have equal bits.
    constexpr bool is_x87 =
        std::numeric_limits<T>::digits == 64 && !std::numeric_limits<T>::is_integer;
    constexpr std::size_t used = is_x87 ? 10 : size;
    std::memcpy(to, &result, used);
    if constexpr (is_x87)
      std::memset(to + used, 0, size - used);
  }
};

MISSIVE_ANYWHERE inline std::uint32_t choose(bool condition, std::uint32_t if_true,
                                             std::uint32_t if_false) {
  const std::uint32_t mask = -static_cast<std::uint32_t>(condition);
  return (if_true & mask) | (if_false & ~mask);
}

/// Drops the low `Bits` bits, rounding to the nearest and ties to even.
template <int Bits>
MISSIVE_ANYWHERE std::uint32_t round_off(std::uint32_t bits) {
  return (bits + (1U << (Bits - 1)) - 1 + ((bits >> Bits) & 1)) >> Bits;
}

MISSIVE_ANYWHERE inline std::uint32_t bits_of(float number) {
  return std::bit_cast<std::uint32_t>(number);
}
MISSIVE_ANYWHERE inline float float_of(std::uint32_t bits) {
  return std::bit_cast<float>(bits);
}

inline constexpr std::uint32_t float_infinity = 0x7f800000;

/// Computed as a float, which has enough digits for rounding twice to do no harm.
struct float16 {
  using value = float;
  static constexpr std::size_t size = 2;
  /// The difference between the two formats' exponent biases, in a float's exponent field.
  static constexpr std::uint32_t rebias = (127U - 15U) << 23U;
  static constexpr std::uint32_t infinity = 0x7c00;

  MISSIVE_ANYWHERE static value load(const std::byte* from) {
    const std::uint32_t half = native<std::uint16_t>::load(from);
    const std::uint32_t magnitude = half & 0x7fffU;
    const std::uint32_t subnormal =
        bits_of(static_cast<float>(static_cast<std::int32_t>(magnitude)) * 0x1p-24F);
    const std::uint32_t normal =
        (magnitude << 13U) + choose(magnitude >= infinity, 2 * rebias, rebias);
    return float_of(choose(magnitude < 0x400, subnormal, normal) | (half & 0x8000U) << 16U);
  }

  MISSIVE_ANYWHERE static void store(std::byte* to, value result) {
    const std::uint32_t magnitude = bits_of(result) & 0x7fffffffU;
    // The last digit of 0.5 is worth 2^-24, so the addition rounds to a whole subnormal.
    const std::uint32_t subnormal = bits_of(float_of(magnitude) + 0.5F) - bits_of(0.5F);
    const std::uint32_t finite =
        choose(magnitude < bits_of(0x1p-14F), subnormal, round_off<13>(magnitude - rebias));
    const std::uint32_t other = choose(magnitude > float_infinity, infinity | 0x200U, infinity);
    const std::uint32_t half = choose(magnitude < bits_of(0x1p16F), finite, other);
    native<std::uint16_t>::store(to, half | (bits_of(result) >> 16U & 0x8000U));
  }
};

/// The upper half of a float.
struct bfloat16 {
  using value = float;
  static constexpr std::size_t size = 2;

  MISSIVE_ANYWHERE static value load(const std::byte* from) {
    return float_of(std::uint32_t{native<std::uint16_t>::load(from)} << 16U);
  }

  /// A NaN stays one: arithmetic on loaded values leaves its low bits clear.
  MISSIVE_ANYWHERE static void store(std::byte* to, value result) {
    native<std::uint16_t>::store(to, round_off<16>(bits_of(result)));
  }
};

} // namespace missive::numbers
