#include "base/error.hpp"
#include "runtime/datatypes/numbers.hpp"
#include "runtime/datatypes/reduce_kernels.hpp"
#include "tests/support/catch.hpp"
#include "tests/unit/datatypes/instruction_sets.hpp"
#include "tests/unit/datatypes/model.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace missive::test {
namespace {

using enum reduce_op;
using numbers::int128;
using numbers::native;
using numbers::uint128;

using reducer = std::function<void(std::byte*, const std::byte*, const std::byte*)>;

/// Checks `tested` against `serial`, into each operand and into a third array, at odd addresses.
/// All bytes that `serial` leaves alone must stay as they were.
void check_each_aliasing(const bytes& left, const bytes& right, const reducer& serial,
                         const reducer& tested) {
  for (std::size_t target = 0; target < 3; ++target) {
    std::array arrays{left, right, bytes(left.size(), std::byte{0x5a})};
    for (bytes& array : arrays)
      array.insert(array.begin(), std::byte{});
    auto expected = arrays;
    serial(expected[target].data() + 1, left.data(), right.data());
    tested(arrays[target].data() + 1, arrays[0].data() + 1, arrays[1].data() + 1);
    CAPTURE(target);
    REQUIRE((arrays == expected));
  }
}

/// `fill` writes one random element, and `one` reduces one.
void check_kernel(reduce_op op, element kind, std::size_t size,
                  const std::function<void(dice&, std::byte*)>& fill, const reducer& one) {
  dice random(size);
  for (const instruction_set set : instruction_sets()) {
    const sized_kernel kernel = kernel_table(set).find(op, kind);
    CAPTURE(set, op, name_of(kind.value));
    REQUIRE(kernel.function != nullptr);
    for (const std::size_t count : {0, 1, 2, 7, 33, 64, 203}) {
      bytes left = random.noise((count + 1) * size);
      bytes right = random.noise(left.size());
      for (std::size_t at = 0; at < count * size; at += size) {
        fill(random, &left[at]);
        fill(random, &right[at]);
      }
      check_each_aliasing(
          left, right,
          [&](std::byte* out, const std::byte* a, const std::byte* b) {
            for (std::size_t at = 0; at < count * size; at += size)
              one(out + at, a + at, b + at);
          },
          [&](std::byte* out, const std::byte* a, const std::byte* b) {
            kernel.function(out, a, b, count * size / kernel.size);
          });
    }
  }
}

uint128 reduce_integers(reduce_op op, uint128 a, uint128 b, bool b_is_less) {
  const std::array<uint128, reduce_op_count> results{b_is_less ? a : b,
                                                     b_is_less ? b : a,
                                                     a + b,
                                                     a * b,
                                                     a && b,
                                                     a || b,
                                                     !a != !b,
                                                     a & b,
                                                     a | b,
                                                     a ^ b,
                                                     0,
                                                     0,
                                                     b,
                                                     a};
  return results[static_cast<std::size_t>(op)];
}

template <class T>
void check_integer(scalar kind, std::initializer_list<reduce_op> ops = {
                                    max, min, sum, product, logical_and, logical_or, logical_xor,
                                    bitwise_and, bitwise_or, bitwise_xor, replace, no_op}) {
  const auto fill = [](dice& random, std::byte* to) {
    if (random.one_in(3))
      native<T>::store(to, random.between(0, 2));
  };
  for (const reduce_op op : ops)
    check_kernel(op, {kind}, sizeof(T), fill, [op](std::byte* out, auto* left, auto* right) {
      const T a = native<T>::load(left);
      const T b = native<T>::load(right);
      native<T>::store(out, reduce_integers(op, a, b, b < a));
    });
}

template <class Number>
void check_floating(scalar real, scalar complex) {
  constexpr std::size_t size = Number::size;
  const auto fill = [](dice& random, std::byte* to) {
    Number::store(to, static_cast<float>(random.between(-300, 300)) / 8);
  };
  for (const reduce_op op : {max, min, sum, product})
    check_kernel(op, {real}, size, fill, [op](std::byte* out, auto* left, auto* right) {
      const auto a = Number::load(left);
      const auto b = Number::load(right);
      Number::store(out,
                    std::array{std::max(a, b), std::min(a, b), a + b, a * b}[static_cast<int>(op)]);
    });
  const auto fill_both = [&](dice& random, std::byte* to) {
    fill(random, to);
    fill(random, to + size);
  };
  for (const reduce_op op : {sum, product})
    check_kernel(op, {complex}, 2 * size, fill_both, [op](std::byte* out, auto* left, auto* right) {
      const std::array a{Number::load(left), Number::load(left + size)};
      const std::array b{Number::load(right), Number::load(right + size)};
      Number::store(out, op == sum ? a[0] + b[0] : a[0] * b[0] - a[1] * b[1]);
      Number::store(out + size, op == sum ? a[1] + b[1] : a[0] * b[1] + a[1] * b[0]);
    });
}

template <class Value, class Index>
void check_pair(scalar value, scalar index) {
  constexpr std::size_t size = sizeof(Value) + sizeof(Index);
  const auto fill = [](dice& random, std::byte* to) {
    native<Value>::store(to, random.between(-2, 2));
    native<Index>::store(to + sizeof(Value), random.between(-9, 9));
  };
  for (const reduce_op op : {minloc, maxloc})
    check_kernel(op, {value, index}, size, fill, [op](std::byte* out, auto* left, auto* right) {
      const auto rank_of = [op](const std::byte* pair) {
        return std::pair{native<Value>::load(pair) * (op == minloc ? 1 : -1),
                         native<Index>::load(pair + sizeof(Value))};
      };
      std::copy_n(std::ranges::min(left, right, {}, rank_of), size, out);
    });
}

TEST_CASE("integer kernels agree with a serial loop, and wrap") {
  check_integer<std::int8_t>(scalar::int8);
  check_integer<std::int16_t>(scalar::int16);
  check_integer<std::int32_t>(scalar::int32);
  check_integer<std::int64_t>(scalar::int64);
  check_integer<int128>(scalar::int128);
  check_integer<std::uint8_t>(scalar::uint8);
  check_integer<std::uint16_t>(scalar::uint16);
  check_integer<std::uint32_t>(scalar::uint32);
  check_integer<std::uint64_t>(scalar::uint64);
  check_integer<uint128>(scalar::uint128);
  check_integer<std::uint8_t>(scalar::byte);
  check_integer<std::uint8_t>(scalar::boolean, {logical_and, logical_or, logical_xor});
}

TEST_CASE("real and complex kernels agree with a serial loop") {
  check_floating<numbers::float16>(scalar::float16, scalar::complex_float16);
  check_floating<numbers::bfloat16>(scalar::bfloat16, scalar::complex_bfloat16);
  check_floating<native<float>>(scalar::float32, scalar::complex_float32);
  check_floating<native<double>>(scalar::float64, scalar::complex_float64);
  check_floating<native<long double>>(scalar::long_double, scalar::complex_long_double);
  check_floating<native<numbers::float128>>(scalar::float128, scalar::complex_float128);
}

TEST_CASE("minloc and maxloc prefer the lower index in a tie") {
  check_pair<double, std::int32_t>(scalar::float64, scalar::int32);
  check_pair<float, std::int32_t>(scalar::float32, scalar::int32);
  check_pair<std::int16_t, std::int32_t>(scalar::int16, scalar::int32);
  check_pair<std::int32_t, std::int32_t>(scalar::int32, scalar::int32);
  check_pair<std::int64_t, std::int32_t>(scalar::int64, scalar::int32);
  check_pair<long double, std::int32_t>(scalar::long_double, scalar::int32);
  check_pair<float, float>(scalar::float32, scalar::float32);
  check_pair<double, double>(scalar::float64, scalar::float64);
  check_pair<double, std::int64_t>(scalar::float64, scalar::int64);
  check_pair<std::int64_t, std::int64_t>(scalar::int64, scalar::int64);
}

template <class Half>
void check_half(int fraction_bits, int bias) {
  const auto decode = [](std::uint16_t bits) {
    return Half::load(reinterpret_cast<std::byte*>(&bits));
  };
  const auto encode = [](float number) {
    std::uint16_t bits = 0;
    Half::store(reinterpret_cast<std::byte*>(&bits), number);
    return int{bits};
  };
  const auto defined_value = [&](int bits) {
    const int exponent = bits >> fraction_bits;
    const int digits = bits % (1 << fraction_bits) + (exponent > 0 ? 1 << fraction_bits : 0);
    return std::ldexp(digits, std::max(exponent, 1) - bias - fraction_bits);
  };
  const int infinity = (2 * bias + 1) << fraction_bits;
  for (int bits = 0; bits < infinity; ++bits) {
    const auto exact = static_cast<float>(defined_value(bits));
    const auto tie = static_cast<float>((defined_value(bits) + defined_value(bits + 1)) / 2);
    REQUIRE(std::array{decode(bits), -decode(bits | 0x8000)} == std::array{exact, exact});
    REQUIRE(std::array{encode(-exact), encode(std::nextafter(tie, 0.F)), encode(tie),
                       encode(std::nextafter(tie, INFINITY))} ==
            std::array{bits | 0x8000, bits, bits + bits % 2, bits + 1});
  }
  CHECK(std::isinf(decode(infinity)));
  CHECK(encode(INFINITY) == infinity);
  CHECK(std::isnan(decode(encode(decode(0xffff) + 1))));
}

TEST_CASE("16-bit floats convert exactly, and round to the nearest even") {
  check_half<numbers::float16>(10, 15);
  check_half<numbers::bfloat16>(7, 127);
}

/// Checks `count` of `type` against `one`, applied to each element at `places`.
void check_laid_out(const reduction& tested, std::size_t count, const integers& places,
                    const reducer& one) {
  const datatype::footprint room = tested.type().footprint_of(count);
  dice random(count);
  check_each_aliasing(
      random.noise(room.bytes + 1), random.noise(room.bytes + 1),
      [&](std::byte* out, const std::byte* a, const std::byte* b) {
        for (std::int64_t copy = 0; copy < static_cast<std::int64_t>(count); ++copy) {
          for (const std::int64_t place : places) {
            const std::int64_t at = copy * tested.type().extent() + place - room.first;
            one(out + at, a + at, b + at);
          }
        }
      },
      [&](std::byte* out, const std::byte* a, const std::byte* b) {
        tested.apply(displace(out, -room.first), displace(a, -room.first), displace(b, -room.first),
                     count);
      });
}

template <class Operator>
void on_words(std::byte* out, const std::byte* left, const std::byte* right) {
  using word = native<std::uint32_t>;
  word::store(out, Operator{}(word::load(left), word::load(right)));
}

TEST_CASE("reductions of derived types keep the operands' order and leave gaps alone") {
  struct layout {
    integers places;
    std::int64_t extent;
  };
  const auto subtract = [](const void* context, const void* in, void* inout, std::size_t count) {
    const auto& shape = *static_cast<const layout*>(context);
    for (std::int64_t copy = 0; copy < static_cast<std::int64_t>(count); ++copy) {
      for (const std::int64_t place : shape.places) {
        const std::int64_t at = copy * shape.extent + place;
        on_words<std::minus<>>(displace(inout, at), displace(in, at), displace(inout, at));
      }
    }
  };
  for (const layout& shape : {layout{{0}, 4}, layout{{8, 12}, 8}, layout{{-8, -4}, 20},
                              layout{{16, 0, 8}, -24}, layout{{0, 40000}, 4}, layout{{}, 8}}) {
    const datatype_ref type = make_resized(
        *make_hindexed_block(1, shape.places, *make_scalar(scalar::uint32)), 0, shape.extent);
    for (const std::size_t count : {0, 1, 3, 2500}) {
      CAPTURE(shape.places, count);
      check_laid_out({sum, *type}, count, shape.places, on_words<std::plus<>>);
      check_laid_out({replace, *type}, count, shape.places,
                     [](std::byte* out, auto*, auto* right) { std::copy_n(right, 4, out); });
      check_laid_out({subtract, &shape, false, *type}, count, shape.places, on_words<std::minus<>>);
    }
  }
}

TEST_CASE("reductions of padded pairs leave the padding alone") {
  const datatype_ref pair = make_value_index(scalar::int16, scalar::int32);
  const auto one = [](std::byte* out, const std::byte* left, const std::byte* right) {
    const std::byte* winner = std::ranges::min(left, right, {}, [](const std::byte* operand) {
      return std::pair{native<std::int16_t>::load(operand),
                       native<std::int32_t>::load(operand + 4)};
    });
    std::copy_n(winner, 2, out);
    std::copy_n(winner + 4, 4, out + 4);
  };
  check_laid_out({minloc, *pair}, 1000, {0}, one);
  check_laid_out({minloc, *make_vector(2, 1, 2, *pair)}, 1000, {0, 16}, one);
}

TEST_CASE("only built-in operations on dense types offer their kernel") {
  const datatype_ref real = make_scalar(scalar::float64);
  const datatype_ref triple = make_contiguous(3, *real);
  CHECK(reduction(sum, *triple).kernel() != nullptr);
  CHECK(reduction(sum, *triple).element_size() == 8);
  CHECK(reduction(sum, *triple).is_commutative());
  CHECK(!reduction(replace, *triple).is_commutative());
  CHECK(reduction(sum, *make_vector(2, 1, 2, *real)).kernel() == nullptr);
  const datatype_ref pair = make_value_index(scalar::float64, scalar::int32);
  CHECK(reduction(maxloc, *make_resized(*pair, 0, 12)).kernel() == nullptr);
}

TEST_CASE("an operation that the element doesn't have is refused") {
  const datatype_ref real = make_scalar(scalar::float64);
  const datatype_ref whole = make_scalar(scalar::int32);
  const datatype_ref mixed =
      make_struct(integers{1, 1}, integers{0, 8}, std::array{real.get(), whole.get()});
  CHECK_THROWS_WITH(reduction(bitwise_or, *real),
                    "the operation bitwise or isn't defined for float64");
  CHECK_THROWS_AS(reduction(max, *make_scalar(scalar::complex_float32)), error);
  CHECK_THROWS_AS(reduction(minloc, *whole), error);
  CHECK_THROWS_AS(reduction(sum, *make_value_index(scalar::int32, scalar::int32)), error);
  CHECK_THROWS_AS(reduction(sum, *mixed), error);
  CHECK_NOTHROW(reduction(replace, *mixed));
}

} // namespace
} // namespace missive::test
