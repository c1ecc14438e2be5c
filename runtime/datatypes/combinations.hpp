#pragma once

#include "runtime/datatypes/instruction_set.hpp"
#include "runtime/datatypes/numbers.hpp"
#include "runtime/datatypes/reduce_op.hpp"
#include "runtime/datatypes/scalar.hpp"

#include <functional>

// What each built-in operation makes of two scalars, on the host and on a GPU alike.

namespace missive::combinations {

using numbers::native;

struct larger {
  MISSIVE_ANYWHERE auto operator()(auto left, auto right) const {
    return right > left ? right : left;
  }
};

struct smaller {
  MISSIVE_ANYWHERE auto operator()(auto left, auto right) const {
    return right < left ? right : left;
  }
};

/// Narrow unsigned operands would be promoted to `int`, whose product can overflow.
struct wrapping_product {
  MISSIVE_ANYWHERE auto operator()(auto left, auto right) const { return 1U * left * right; }
};

template <class Bitwise>
struct logical {
  MISSIVE_ANYWHERE auto operator()(auto left, auto right) const {
    return Bitwise{}(left != 0, right != 0);
  }
};

template <class Number, class Operator>
struct combine {
  static constexpr std::size_t size = Number::size;

  [[gnu::always_inline]] MISSIVE_ANYWHERE static void one(std::byte* out, const std::byte* left,
                                                          const std::byte* right) {
    Number::store(out, Operator{}(Number::load(left), Number::load(right)));
  }
};

template <class Part, class Operator>
struct combine_complex {
  static constexpr std::size_t size = 2 * Part::size;

  [[gnu::always_inline]] MISSIVE_ANYWHERE static void one(std::byte* out, const std::byte* left,
                                                          const std::byte* right) {
    const auto a = Part::load(left);
    const auto b = Part::load(left + Part::size);
    const auto c = Part::load(right);
    const auto d = Part::load(right + Part::size);
    constexpr bool is_sum = std::is_same_v<Operator, std::plus<>>;
    Part::store(out, is_sum ? a + c : a * c - b * d);
    Part::store(out + Part::size, is_sum ? b + d : a * d + b * c);
  }
};

/// Calls `sink.add<Combine, Widest>(op)` for each operation that is defined for a scalar. `Widest`
/// is the last instruction set that `Combine` should be compiled for.
template <class Sink>
struct catalog {
  MISSIVE_ANYWHERE void list(scalar kind) {
    switch (kind) {
    case scalar::int8:
      return integer<std::int8_t, std::uint8_t>();
    case scalar::int16:
      return integer<std::int16_t, std::uint16_t>();
    case scalar::int32:
      return integer<std::int32_t, std::uint32_t>();
    case scalar::int64:
      return integer<std::int64_t, std::uint64_t>();
    case scalar::uint8:
      return integer<std::uint8_t>();
    case scalar::uint16:
      return integer<std::uint16_t>();
    case scalar::uint32:
      return integer<std::uint32_t>();
    case scalar::uint64:
      return integer<std::uint64_t>();
    case scalar::float16:
      return real<numbers::float16>();
    case scalar::bfloat16:
      return real<numbers::bfloat16>();
    case scalar::float32:
      return real<native<float>>();
    case scalar::float64:
      return real<native<double>>();
    case scalar::complex_float16:
      return complex<numbers::float16>();
    case scalar::complex_bfloat16:
      return complex<numbers::bfloat16>();
    case scalar::complex_float32:
      return complex<native<float>>();
    case scalar::complex_float64:
      return complex<native<double>>();
    case scalar::boolean:
      return truth<std::uint8_t>();
    case scalar::byte:
      return integer<std::uint8_t>();
    default:
      if constexpr (Sink::takes_wide_numbers)
        list_wide(kind);
    }
  }

  /// Those that only the host computes with.
  void list_wide(scalar kind) {
    switch (kind) {
    case scalar::int128:
      return integer<numbers::int128, numbers::uint128>();
    case scalar::uint128:
      return integer<numbers::uint128>();
    case scalar::long_double:
      return real<native<long double>>();
    case scalar::float128:
      return real<native<numbers::float128>>();
    case scalar::complex_long_double:
      return complex<native<long double>>();
    case scalar::complex_float128:
      return complex<native<numbers::float128>>();
    default:
      return;
    }
  }

  /// Only ordering depends on the sign, so signed integers share the rest, and wrap.
  template <class Integer, class Unsigned = Integer>
  MISSIVE_ANYWHERE void integer() {
    truth<Unsigned>();
    ordered<native<Integer>>();
    set<native<Unsigned>, std::plus<>>(reduce_op::sum);
    set<native<Unsigned>, wrapping_product>(reduce_op::product);
  }

  template <class Unsigned>
  MISSIVE_ANYWHERE void truth() {
    set<native<Unsigned>, logical<std::bit_and<>>>(reduce_op::logical_and);
    set<native<Unsigned>, logical<std::bit_or<>>>(reduce_op::logical_or);
    set<native<Unsigned>, logical<std::bit_xor<>>>(reduce_op::logical_xor);
    set<native<Unsigned>, std::bit_and<>>(reduce_op::bitwise_and);
    set<native<Unsigned>, std::bit_or<>>(reduce_op::bitwise_or);
    set<native<Unsigned>, std::bit_xor<>>(reduce_op::bitwise_xor);
  }

  template <class Number>
  MISSIVE_ANYWHERE void real() {
    ordered<Number>();
    set<Number, std::plus<>>(reduce_op::sum);
    set<Number, std::multiplies<>>(reduce_op::product);
  }

  template <class Part>
  MISSIVE_ANYWHERE void complex() {
    sink.template add<combine_complex<Part, std::plus<>>, widest<Part>(instruction_set::avx512)>(
        reduce_op::sum);
    // With AVX-512 the compiler would fuse multiplies and adds, and hosts would disagree.
    sink.template add<combine_complex<Part, std::multiplies<>>,
                      widest<Part>(instruction_set::avx2)>(reduce_op::product);
  }

  template <class Number>
  MISSIVE_ANYWHERE void ordered() {
    set<Number, larger>(reduce_op::max);
    set<Number, smaller>(reduce_op::min);
  }

  template <class Number, class Operator>
  MISSIVE_ANYWHERE void set(reduce_op op) {
    sink.template add<combine<Number, Operator>, widest<Number>(instruction_set::avx512)>(op);
  }

  template <class Number>
  static constexpr instruction_set widest(instruction_set if_narrow) {
    return Number::size <= 8 ? if_narrow : instruction_set::baseline;
  }

  Sink& sink;
};

} // namespace missive::combinations
